import { setTimeout } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { ExactNumber, stringifyJson } from "../../src/model/json.ts";
import { sharedDialects, useDatabases } from "../support/databases.ts";
import { range } from "./broker-contract.ts";
import { never, newFeeds, startReader, until } from "./reader.ts";

const idsOf = (events: { payload: any }[]) => events.map(({ payload }) => payload.id);

describe.each(sharedDialects())("%s", (dialect) => {
  const databases = useDatabases(dialect);
  const isPostgres = dialect === "PostgreSQL";

  async function setUp() {
    const [url, server] = [await databases(), await databases.server()];
    const run = (sql: string) => server.query(url, sql);
    await run(
      `CREATE TABLE orders (id SERIAL PRIMARY KEY, at ${isPostgres ? "timestamptz" : "timestamp"}(6) NULL DEFAULT CURRENT_TIMESTAMP(6), note TEXT ${isPostgres ? "" : "CHARSET utf8mb4"})`,
    );
    async function begin() {
      const client: any = isPostgres ? new pg.Client(url) : await createConnection(url);
      if (isPostgres) await client.connect();
      onTestFinished(() => client.end());
      await client.query("BEGIN");
      return (sql: string) => client.query(sql);
    }
    const insert = (ids: number[], at = "2026-01-01 00:00:00.123456") =>
      run(`INSERT INTO orders (id, at) VALUES ${ids.map((id) => `(${id}, '${at}')`).join()}`);
    return { server, run, begin, insert, feeds: newFeeds({ eventDatabase: [`shop=${url}`] }) };
  }

  test("rows with one timestamp are all read once, across a crash, and again when they change", async () => {
    const { server, run, insert, feeds } = await setUp();
    await insert(range(1, 701));
    let batches = 0;
    const reader = startReader(feeds, "table:shop/orders?changed=at&settleSeconds=1", {
      before: () => ++batches === 2 && server.crash(),
    });
    await until(() => reader.errors.length);
    await server.resume();
    await reader.take(700);
    await run("UPDATE orders SET note = '已付', at = '2026-01-01 00:00:00.123457' WHERE id = 5");
    await reader.take(701);
    expect(idsOf(reader.events)).toEqual([...range(1, 701), 5]);
    expect(reader.events.at(-1)).toMatchObject({ key: "5", payload: { note: "已付" } });
    expect(Object.keys(reader.events[0]!.payload)).toEqual(["id", "at", "note"]);
  });

  test("a row whose transaction commits late is not passed over", async () => {
    const { run, begin, feeds } = await setUp();
    const [slow, undone] = [await begin(), await begin()];
    for (const send of [slow, undone, run]) await send("INSERT INTO orders (note) VALUES ('x')");
    const readers = ["", "&changed=at"].map((option) =>
      startReader(feeds, `table:shop/orders?settleSeconds=1&lateSeconds=0${option}`),
    );
    await Promise.all(readers.map((reader) => reader.ready()));
    // Long enough for a reader that does not wait to take row 3.
    await setTimeout(2500);
    await slow("COMMIT");
    await undone("ROLLBACK");
    for (const reader of readers) expect(idsOf(await reader.take(2))).toEqual([1, 3]);
  });

  test.runIf(isPostgres)("nor one that is stamped with the start of a transaction that writes it later", async () => {
    const { run, begin, feeds } = await setUp();
    const slow = await begin();
    await run("INSERT INTO orders (note) VALUES ('quick')");
    const [patient, hasty] = ["", "&lateSeconds=2"].map((option) =>
      startReader(feeds, `table:shop/orders?changed=at&settleSeconds=1${option}`),
    );
    await hasty!.take(1);
    await slow("INSERT INTO orders (note) VALUES ('slow'); COMMIT");
    expect(idsOf(await patient!.take(2))).toEqual([2, 1]);
  });

  test("odd names are quoted, values keep their digits, and start=latest skips what is there", async () => {
    const { run, feeds } = await setUp();
    const [table, column] = isPostgres ? ['"订单 ""`x"', '"Order"'] : ['`订单 "``x`', "`Order`"];
    await run(`CREATE TABLE ${table} (${column} BIGINT PRIMARY KEY, price DECIMAL(30, 2), data JSON, day DATE)`);
    const insert = (last: number) =>
      run(
        `INSERT INTO ${table} VALUES (187345678901234567${last}, 12345678901234567890.10, '{"a":1.0}', '2026-12-26')`,
      );
    await insert(1);
    const reader = startReader(feeds, 'table:shop/订单 "`x?id=Order&start=latest&settleSeconds=1');
    await reader.ready();
    await insert(2);
    const [event] = await reader.take(1);
    expect(event!.id).toBe("1873456789012345672");
    expect(stringifyJson(event!.payload)).toBe(
      '{"Order":1873456789012345672,"price":12345678901234567890.10,"data":{"a":1.0},"day":"2026-12-26"}',
    );
    const wrong = startReader(feeds, "table:shop/orders?id=nope");
    expect((await until(() => wrong.errors[0])).message).toContain("nope");
  });

  test("a sensor's query takes parameters, gives its first rows, and changes nothing", async () => {
    const { run, insert, feeds } = await setUp();
    await insert(range(1, 301));
    const query = (sql: string, ...parameters: any[]) =>
      feeds.query("shop", isPostgres ? sql : sql.replaceAll(/\$\d/g, "?"), parameters, never);
    const counted = await query(
      "-- ready?\nSELECT count(*) AS n FROM orders WHERE id > $1 AND id < $2;\n",
      290,
      new ExactNumber("1873456789"),
    );
    expect(counted).toEqual([{ n: 10 }]);
    expect(await query("SELECT id FROM orders WHERE note = $1", "' OR ''='")).toEqual([]);
    expect(await query("WITH o AS (SELECT id FROM orders) SELECT id FROM o ORDER BY id DESC LIMIT 250")).toEqual(
      range(201, 301)
        .reverse()
        .map((id) => ({ id })),
    );

    await run(
      isPostgres
        ? "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM orders RETURNING 1' LANGUAGE sql"
        : "CREATE FUNCTION wipe() RETURNS INT DETERMINISTIC BEGIN DELETE FROM orders; RETURN 1; END",
    );
    for (const sql of [
      "DELETE FROM orders",
      "SELECT 1; DELETE FROM orders",
      "SELECT wipe()",
      "SELECT 1 INTO OUTFILE 'rows'",
      "SELECT * FROM nope",
      "SELECT repeat('x', 2000000) AS text",
    ])
      await expect(query(sql), sql).rejects.toMatchObject({ code: "INVALID" });
    expect(await query("SELECT count(*) AS n FROM orders")).toEqual([{ n: 300 }]);
    await expect(
      feeds.query("shop", `SELECT ${isPostgres ? "pg_" : ""}sleep(20)`, [], AbortSignal.timeout(300)),
    ).rejects.toThrow("timeout");
  });
});
