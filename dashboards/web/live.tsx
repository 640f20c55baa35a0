import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { LiveData } from "../html/data.js";
import { Dashboard } from "./app.js";
import type { AppMode } from "./context.js";
import { Opened } from "./opened.js";
import { Actions } from "./parts/actions.js";
import { Badge, ErrorNotice } from "./parts/basics.js";
import { SignIn, SignOut } from "./parts/sign-in.js";
import { TakesUploads, UploadNotice } from "./parts/uploading.js";
import { ServerApi } from "./sources/api.js";
import { liveSource } from "./sources/live.js";
import { follow, type StreamStatus } from "./sources/stream.js";
import { Sql } from "./views/sql.js";
import { UploadsView } from "./views/uploads.js";

const data = JSON.parse(document.getElementById("data")!.textContent) as LiveData;
const upload = new URLSearchParams(location.search).get("upload");
const api = new ServerApi(upload ? `uploads/${encodeURIComponent(upload)}/` : "");
const isLive = data.command === "serve" && !upload;
const stored = { lines: Infinity };
const fixed: Omit<AppMode, "overview" | "revision"> = {
  source: { ...liveSource(api, data, stored), live: isLive },
  Uploads: () => <UploadsView api={api} />,
  Sql: ({ parameters }) => <Sql api={api} queries={data.queries} parameters={parameters} />,
  Actions: isLive ? ({ incident }) => <Actions api={api} incident={incident} /> : undefined,
};
const NOTHING = { clusters: [], incidents: [], lostSources: [] };

function Live() {
  const [{ state, cause, overview, revision }, setConnection] = useState<StreamStatus>({
    state: "connecting",
    revision: 0,
  });
  useLayoutEffect(() => void follow(api, (change) => setConnection((old) => ({ ...old, ...change }))), []);
  stored.lines = overview?.lines ?? Infinity;
  const status = (
    <>
      <Badge tone={state === "live" ? "info" : state === "lost" ? "critical" : "unknown"}>
        {state === "lost" ? "disconnected" : state.replace("-", " ")}
      </Badge>
      {state !== "signed-out" && <SignOut api={api} />}
    </>
  );
  return (
    <Dashboard
      setting={{ ...fixed, overview: overview ?? NOTHING, revision }}
      status={status}
      notice={
        <>
          {state === "lost" && (
            <ErrorNotice error={new Error(`${cause} What you see may be out of date. This page keeps trying.`)} />
          )}
          <UploadNotice />
        </>
      }
      instead={
        state === "signed-out" ? (
          <SignIn api={api} cause={cause} />
        ) : (
          !overview && (
            <p class="loading" role="status">
              Connecting…
            </p>
          )
        )
      }
    />
  );
}

render(
  <TakesUploads api={api}>{isLive ? <Live /> : <Opened {...{ api, fixed, stored }} />}</TakesUploads>,
  document.getElementById("app")!,
);
