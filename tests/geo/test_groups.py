import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from wakeline.geo.groups import linked_groups


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 39)), max_size=60))
def test_groups_are_scipys_components(links):
    one, other = np.array(links, np.int64).reshape(-1, 2).T
    _, label = connected_components(coo_matrix((np.ones(len(one)), (one, other)), (40, 40)), False)
    lowest = np.unique(label, return_index=True)[1][label]
    assert linked_groups(40, one, other).tolist() == lowest.tolist()
