import {
  DuckDBTypeId,
  JSDuckDBValueConverter,
  JsonDuckDBValueConverter,
  type DuckDBDecimalValue,
  type DuckDBValueConverter,
  type Json,
} from "@duckdb/node-api";

const TIMESTAMPS = new Set([
  DuckDBTypeId.TIMESTAMP,
  DuckDBTypeId.TIMESTAMP_S,
  DuckDBTypeId.TIMESTAMP_MS,
  DuckDBTypeId.TIMESTAMP_NS,
  DuckDBTypeId.TIMESTAMP_TZ,
]);

/** Numbers where a double holds them, times in ISO 8601 UTC, and JSON as its value. */
export const toJsonValue: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (value === null) return null;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "string") return type.alias === "JSON" ? parsedOrText(value) : value;
  if (type.typeId === DuckDBTypeId.INTERVAL) return String(value);
  if (type.typeId === DuckDBTypeId.DECIMAL) {
    const isExact = String((value as DuckDBDecimalValue).value).replace(/^-|(?<!0)0+$/g, "").length <= 15;
    return isExact ? Number(String(value)) : String(value);
  }
  if (TIMESTAMPS.has(type.typeId))
    return (JSDuckDBValueConverter(value, type, JSDuckDBValueConverter) as Date).toJSON() ?? String(value);
  return JsonDuckDBValueConverter(value, type, converter);
};

/** DuckDB's JSON allows NaN and Infinity. */
function parsedOrText(json: string): Json {
  try {
    return JSON.parse(json) as Json;
  } catch {
    return json;
  }
}
