// The page for logs that have ended: those given to `quorumscope open`, or an upload.
import type { Diagnosis } from "../html/data.js";
import { Dashboard } from "./app.js";
import { useLoad, type AppMode } from "./context.js";
import { openingRouteOf } from "./model/opening.js";
import { Badge, Loaded } from "./parts/basics.js";
import { SignIn, SignOut } from "./parts/sign-in.js";
import { UploadNotice } from "./parts/uploading.js";
import { href, iso } from "./route.js";
import type { ServerApi, ApiError } from "./sources/api.js";
import type { StoreSize } from "./sources/live-logs.js";

type Named = Diagnosis & { name: string };

async function load(api: ServerApi): Promise<Named> {
  const diagnosis = await api.json<Named>("GET", `${api.scope}diagnosis`);
  const opening = location.hash === "" && openingRouteOf(diagnosis);
  if (opening) {
    const { incident, at, range } = opening;
    location.replace(
      href("timeline", { cluster: incident.cluster, at: iso(at), from: iso(range.from), to: iso(range.to) }),
    );
  }
  return diagnosis;
}

interface Props {
  api: ServerApi;
  fixed: Omit<AppMode, "overview" | "revision">;
  stored: StoreSize;
}

export function Opened({ api, fixed, stored }: Props) {
  const loading = useLoad(() => load(api), "");
  const { value: report, error } = loading;
  const isSignedOut = [401, 403].includes((error as ApiError | undefined)?.status ?? 0);
  const overview = { clusters: report?.clusters ?? [], incidents: report?.incidents ?? [], lostSources: [] };
  stored.lines = report?.lineCount ?? Infinity;
  const isUpload = api.scope !== "";
  return (
    <Dashboard
      setting={{ ...fixed, overview, revision: 0, report }}
      status={!isSignedOut && <SignOut api={api} />}
      notice={
        <>
          <p class="row origin">
            {report && (
              <>
                <Badge tone="info">{isUpload ? "upload" : "opened"}</Badge>
                <strong>{report.name}</strong>
                <span class="muted">Nobody is paged for these logs.</span>
              </>
            )}
            {isUpload && <a href={`${location.pathname}${href("upload")}`}>Leave this upload</a>}
          </p>
          <UploadNotice />
        </>
      }
      instead={
        isSignedOut ? (
          <SignIn api={api} cause={error?.message} />
        ) : (
          !report && <Loaded from={loading}>{() => null}</Loaded>
        )
      }
    />
  );
}
