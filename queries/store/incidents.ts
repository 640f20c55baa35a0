// The incidents that a server has seen. They are part of the record, since they outlive their lines.
import type { Incident } from "../../pipelines/diagnosis/report.js";
import { withCertainty, type IncidentRecord } from "../../pipelines/live/incident-records.js";
import type { Database } from "./database.js";

const COLUMNS = { id: "VARCHAR", owner: "VARCHAR", status: "VARCHAR", changedAt: "DOUBLE", incident: "VARCHAR" };

export async function readIncidents(database: Database, where = "true", values?: string[]): Promise<IncidentRecord[]> {
  const rows = await database.all<Omit<IncidentRecord, "incident"> & { incident: string }>(
    `SELECT owner, status, changed_at AS "changedAt", incident FROM internal.incidents WHERE ${where}`,
    values,
  );
  return rows.map((row) => ({ ...row, incident: withCertainty(JSON.parse(row.incident) as Incident) }));
}

export function appendIncidents(database: Database, records: IncidentRecord[]): Promise<void> {
  const rows = records.map(({ incident, ...rest }) => ({
    ...rest,
    id: incident.id,
    incident: JSON.stringify(incident),
  }));
  return database.insert("internal.incidents", COLUMNS, rows);
}
