import { ascending, descending } from "d3-array";
import { ArrowDown, ArrowUp } from "lucide-react";
import { useState, type ReactNode } from "react";

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  numeric?: boolean;
  hideHeader?: boolean;
  width?: string;
  /** Makes the column sortable. Unknown values go last in both directions. */
  sortBy?: (row: Row) => string | number | null | undefined;
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row, index: number) => string | number;
}

type Order = { header: string; direction: "ascending" | "descending" };

/** Renders every row: for thousands, use a virtual list. */
export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>) {
  const [order, setOrder] = useState<Order>();
  const sortBy = columns.find((column) => column.header === order?.header)?.sortBy;
  return (
    <div className="table-scroll" role="group" aria-label={label} tabIndex={0}>
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Header key={column.header} column={column} order={order} onOrder={setOrder} />
            ))}
          </tr>
        </thead>
        <tbody>
          {(order && sortBy ? sorted(rows, sortBy, order) : rows).map((row, index) => (
            <tr key={rowKey(row, index)}>
              {columns.map((column) => (
                <td
                  key={column.header}
                  className={column.numeric ? "numeric" : undefined}
                  data-label={column.hideHeader ? undefined : column.header}
                >
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function sorted<Row>(rows: readonly Row[], sortBy: NonNullable<Column<Row>["sortBy"]>, order: Order): Row[] {
  const compare = order.direction === "ascending" ? ascending : descending;
  return rows.toSorted((first, second) => {
    const [a, b] = [sortBy(first), sortBy(second)];
    return a == null || b == null ? Number(a == null) - Number(b == null) : compare(a, b);
  });
}

function Header<Row>({
  column,
  order,
  onOrder,
}: {
  column: Column<Row>;
  order?: Order;
  onOrder: (order: Order) => void;
}) {
  const { header, numeric, width } = column;
  const direction = order?.header === header ? order.direction : undefined;
  const next = direction === "ascending" || (!direction && numeric) ? "descending" : "ascending";
  return (
    <th scope="col" className={numeric ? "numeric" : undefined} style={{ width }} aria-sort={direction}>
      {column.sortBy ? (
        <button type="button" onClick={() => onOrder({ header, direction: next })}>
          {header}
          {direction && (direction === "ascending" ? <ArrowUp aria-hidden /> : <ArrowDown aria-hidden />)}
        </button>
      ) : (
        <span className={column.hideHeader ? "visually-hidden" : undefined}>{header}</span>
      )}
    </th>
  );
}
