// One searchable, sortable table that shows any of several lists.

const PAGE = 200;

// A list has `title`, `rows`, `columns` (title, value, show, className), `alert` and `empty`.
class Tables {
  constructor(lists, choose) {
    Object.assign(this, { lists, choose, chosen: null });
    for (const [name, list] of Object.entries(lists)) {
      const title = `${list.title} (${count(list.rows.length)})`;
      list.tab = element("button", { id: `${name}-tab`, role: "tab", onclick: () => this.open(name) }, title);
      document.querySelector("nav").append(list.tab);
    }
    byId("search").oninput = () => this.draw(PAGE);
  }

  open(name) {
    if (name !== this.name) byId("search").value = "";
    this.name = name;
    for (const [other, list] of Object.entries(this.lists)) list.tab.ariaSelected = other === name;
    byId("rows").scrollTop = 0;
    this.draw(PAGE);
  }

  sort(column) {
    const list = this.lists[this.name];
    const first = column.className === "number" ? -1 : 1;
    const sign = list.sorted?.column === column ? -list.sorted.sign : first;
    const compare = column.className === "number" ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    list.sorted = { column, sign };
    list.rows = list.rows.toSorted((one, other) => {
      const [a, b] = [column.value(one), column.value(other)];
      return a == null || b == null ? (a == null) - (b == null) : sign * compare(a, b);
    });
    this.draw(PAGE);
  }

  draw(limit) {
    const list = this.lists[this.name];
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const rows = list.rows.filter((row) => {
      row.text ??= [...list.columns.map((column) => column.value(row)), ...list.keywords(row)].join(" ").toLowerCase();
      return words.every((word) => row.text.includes(word));
    });
    document.querySelector("thead").replaceChildren(element("tr", {}, ...list.columns.map((column) => this.heading(list, column))));
    document.querySelector("tbody").replaceChildren(...rows.slice(0, limit).map((row) => this.line(list, row)));
    const more = element("button", { onclick: () => this.draw(limit + 5 * PAGE) }, `Show more of ${count(rows.length)}`);
    byId("rest").replaceChildren(rows.length > limit ? more : rows.length ? "" : list.rows.length ? "Nothing matches." : list.empty);
  }

  heading(list, column) {
    const ariaSort = list.sorted?.column !== column ? null : list.sorted.sign > 0 ? "ascending" : "descending";
    return element("th", { className: column.className ?? "", ariaSort, ...pressable(() => this.sort(column)) }, column.title);
  }

  line(list, row) {
    const cells = list.columns.map(({ value, show = String, className = "" }) =>
      element("td", { className }, value(row) == null ? "" : show(value(row), row)),
    );
    const press = () => {
      document.querySelector("tbody [aria-selected=true]")?.removeAttribute("aria-selected");
      line.ariaSelected = true;
      this.choose(this.name, (this.chosen = row));
    };
    const className = list.alert(row) ? "alert" : "";
    const line = element("tr", { className, ariaSelected: row === this.chosen, ...pressable(press) }, ...cells);
    return line;
  }
}

function pressable(press) {
  return { tabIndex: 0, onclick: press, onkeydown: (event) => event.key === "Enter" && press() };
}
