import { useState } from "preact/hooks";
import type { Incident } from "../../../pipelines/diagnosis/report.js";
import { useLoad, useShared } from "../context.js";
import type { Api, ApiError } from "../sources/api.js";
import { Badge, Choice, Failure, Loaded } from "./basics.js";

interface Page {
  status: string;
  kind: string;
  cluster: string;
  acknowledged: { at: string; by: string | null } | null;
}

interface Silence {
  id: string;
  cluster?: string;
  kind?: string;
  subject?: string;
  until: string;
}

const HOURS: Record<string, number> = { "1 hour": 1, "4 hours": 4, "1 day": 24, "1 week": 168 };
const STATUSES: Record<string, string> = {
  firing: "The page has been sent.",
  "not-sent": "No page has been sent.",
  ended: "Its page has ended.",
};

/** A page covers a whole chain, so both actions do. */
export function Actions({ api, incident }: { api: Api; incident: Incident }) {
  const { clock, revision, overview } = useShared();
  const [length, setLength] = useState("1 hour");
  const [by, setBy] = useState("");
  const [error, setError] = useState<Error>();
  const path = `pages/${encodeURIComponent(incident.id)}`;
  const paging = useLoad(
    () => Promise.all([api.find<Page>(path), api.json<Silence[]>("GET", "silences")]),
    path,
    revision,
  );
  const chain = [incident, ...overview.incidents.filter((each) => each.chain === incident.chain)];

  async function act(method: string, target: string, body?: object): Promise<void> {
    try {
      await api.json(method, target, body);
      setError(undefined);
      paging.retry();
    } catch (thrown) {
      const { status, message } = thrown as ApiError;
      setError(
        new Error(
          status === 401 || status === 403 ? "This needs the admin token. Sign out, then sign in with it." : message,
        ),
      );
    }
  }

  const applies = ({ cluster, kind, subject }: Silence): boolean =>
    chain.some(
      (each) =>
        (cluster ?? each.cluster) === each.cluster &&
        (kind ?? each.kind) === each.kind &&
        (!subject || each.subjects.includes(subject)),
    );

  return (
    <div class="actions">
      <Loaded from={paging}>
        {([page, silences]) => (
          <>
            <div class="row">
              {page?.acknowledged ? (
                <Badge tone="good">
                  Acknowledged{page.acknowledged.by && ` by ${page.acknowledged.by}`} at{" "}
                  {clock.full(page.acknowledged.at)}
                </Badge>
              ) : (
                <span class="muted">
                  {page ? (STATUSES[page.status] ?? `Its page is ${page.status}.`) : "It has no page."}
                </span>
              )}
              <input
                aria-label="Your name"
                placeholder="Your name"
                size={12}
                value={by}
                onInput={(event) => setBy(event.currentTarget.value)}
              />
              {(page?.status === "firing" || page?.status === "not-sent") && (
                <button class="primary" onClick={() => act("POST", `${path}/acknowledge`, { by: by || undefined })}>
                  Acknowledge
                </button>
              )}
              <button
                onClick={() =>
                  act("POST", "silences", {
                    cluster: incident.cluster,
                    kind: incident.kind,
                    seconds: HOURS[length]! * 3600,
                    by: by || undefined,
                  })
                }
              >
                Silence {incident.kind} in {incident.cluster}
              </button>
              <Choice label="for" value={length} options={Object.keys(HOURS)} onChoose={setLength} />
            </div>
            {silences.filter(applies).map(({ id, kind, cluster, subject, until }) => (
              <p class="notice">
                Silenced until {clock.full(until)}: {kind ?? "everything"} {subject && `about ${subject} `}in{" "}
                {cluster ?? "all clusters"}.{" "}
                <button class="small" onClick={() => act("DELETE", `silences/${encodeURIComponent(id)}`)}>
                  Lift
                </button>
              </p>
            ))}
          </>
        )}
      </Loaded>
      {error && <Failure error={error} />}
    </div>
  );
}
