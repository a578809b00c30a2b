/** Reads the two tables of XXL-JOB's admin. It writes nothing. */
import { type Connection, createConnection } from "mysql2/promise";
import { messageOf } from "../../model/errors.ts";
import type { JsonObject } from "../../model/json.ts";
import { Fields } from "../fields.ts";
import { badInput } from "../source.ts";

export interface Tables {
  groups: Fields[];
  jobs: Fields[];
}

/** No message repeats the URL, which may hold a password. */
export async function readTables(url: string): Promise<Tables> {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^(?:mysql|mariadb):$/.test(parsed.protocol) || parsed.pathname.length < 2) {
    throw badInput("xxl-job", "Give the admin's database as mysql://USER:PASSWORD@HOST:3306/xxl_job");
  }
  const database = parsed.host + parsed.pathname;
  let connection: Connection | undefined;
  try {
    const password = parsed.password ? undefined : process.env.MYSQL_PWD;
    const opened = (connection = await createConnection({
      uri: url,
      password,
      dateStrings: true,
      supportBigNumbers: true,
    }));
    const rowsOf = async (table: string): Promise<Fields[]> => {
      const [rows] = await opened.query(`SELECT * FROM ${table} ORDER BY id`);
      return (rows as JsonObject[]).map(
        (value) =>
          new Fields({ value, placeOf: () => `${database}: ${table} id ${Number(value.id)}` }, { isLoose: true }),
      );
    };
    return { groups: await rowsOf("xxl_job_group"), jobs: await rowsOf("xxl_job_info") };
  } catch (error) {
    throw badInput(database, messageOf(error) || `Cannot connect (${(error as NodeJS.ErrnoException).code})`);
  } finally {
    connection?.destroy();
  }
}
