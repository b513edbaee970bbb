"""The figures that the two papers print, to stand beside ours. Accuracies are percentages."""

import numpy as np

from wakeline.learning.metrics import Scores

# "A ResNet1D-AttLSTM-Based Approach for Ship Trajectory Classification"
TYPES = ("towing", "fishing", "sailing", "passenger", "tanker")
POINTS = (28_025_380, 4_423_130, 3_609_600, 5_796_500, 2_518_370)
SHIPS = (33_880, 10_460, 13_150, 9_960, 5_020)
SHIPS_KEPT = 5_000
WINDOWS_KEPT = 49_550
SCHEME_ACCURACY = (79.0, 81.1, 84.3, 87.4, 87.9, 90.1, 88.5)
NETWORK_ACCURACY = {"resnet1d-attlstm": 89.7, "fishnet": 81.4, "pgru": 82.2, "cnn-lstm": 84.1}
TYPE_SCORES = Scores(
    TYPES,
    np.array(
        [
            [45_849, 1_144, 888, 741, 928],
            [1_075, 44_863, 2_060, 635, 917],
            [1_632, 3_737, 42_304, 840, 1_037],
            [1_091, 1_390, 1_492, 43_007, 2_570],
            [845, 837, 690, 1_008, 46_170],
        ]
    ),
)

# The waterways paper: improved QuickBundles, and ResNet50 on track images
BEFORE_CUTTING = {"ships": 871, "trips": None, "points": 263_149}
AFTER_CUTTING = {"ships": 868, "trips": 3_120, "points": 144_438}
TRIPS_CLUSTERED = 3_120
SILHOUETTE = {"improved QuickBundles": 0.6380, "QuickBundles": 0.6173, "DBSCAN": 0.5568}
CALINSKI_HARABASZ = {"improved QuickBundles": 3769.2}
TRAINING_TRIPS = (256, 304, 198, 608, 733)
TEST_TRIPS = (65, 76, 50, 139, 195)
WATERWAY_SCORES = Scores(
    ("1", "2", "3", "4", "5"),
    np.array(
        [
            [65, 0, 0, 0, 0],
            [0, 76, 0, 0, 0],
            [0, 0, 50, 0, 0],
            [0, 0, 0, 136, 3],
            [0, 0, 0, 3, 192],
        ]
    ),
)
WATERWAY_ACCURACY = {"resnet50": 98.72, "dense": 93.53, "svm": 91.73}
