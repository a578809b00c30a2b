// A warehouse in one SQLite file. Every handler replaces what it wrote before, so running it twice does no harm.
import { mkdirSync, readFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { Worker } from "downbeat";

mkdirSync("data", { recursive: true });
const db = new Sqlite("data/warehouse.db");
db.exec(`
  CREATE TABLE IF NOT EXISTS customers (name TEXT PRIMARY KEY, region TEXT);
  CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, customer TEXT, cents INTEGER, day TEXT);
  CREATE TABLE IF NOT EXISTS sales (day TEXT, region TEXT, cents INTEGER);
  CREATE TABLE IF NOT EXISTS totals (day TEXT PRIMARY KEY, cents INTEGER)`);

const run = (sql, ...values) => db.prepare(sql).run(...values);

// These exports have a heading, and no quoted fields.
function rowsOf(path) {
  const [, ...lines] = readFileSync(path, "utf8").trim().split(/\r?\n/);
  return lines.map((line) => line.split(","));
}

function sumUp(day) {
  run("DELETE FROM sales WHERE day = ?", day);
  run(
    `INSERT INTO sales SELECT day, region, sum(cents) FROM orders LEFT JOIN customers ON name = customer
     WHERE day = ? GROUP BY region`,
    day,
  );
}

const handlers = {
  "load-customers"({ input }) {
    for (const row of rowsOf(input.path)) run("REPLACE INTO customers VALUES (?, ?)", ...row);
  },
  "load-orders"({ input }) {
    const rows = rowsOf(input.path);
    run("DELETE FROM orders WHERE day = ?", input.day);
    for (const row of rows) run("REPLACE INTO orders VALUES (?, ?, ?, ?)", ...row, input.day);
    return { rows: rows.length };
  },
  sales: ({ input }) => sumUp(input.day),
  totals({ input: { day } }) {
    run(
      `REPLACE INTO totals SELECT @day,
         (SELECT total(cents) FROM totals WHERE day = date(@day, '-1 day')) +
         (SELECT total(cents) FROM sales WHERE day = @day)`,
      { day },
    );
  },
  "change-order"({ input }) {
    run("REPLACE INTO orders VALUES (@id, @customer, @cents, @day)", input);
    sumUp(input.day);
  },
  notify: ({ input }) => console.log(input.text),
  report: () => ({
    sales: db.prepare("SELECT concat_ws(' ', day, region, cents) FROM sales ORDER BY 1").pluck().all(),
    totals: db.prepare("SELECT concat_ws(' ', day, cents) FROM totals ORDER BY 1").pluck().all(),
  }),
};

const worker = new Worker({ url: process.env.DOWNBEAT_URL, token: process.env.DOWNBEAT_TOKEN, logger: console });
for (const [name, handler] of Object.entries(handlers)) worker.handle(name, db.transaction(handler));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void worker.stop());
await worker.start();
