import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { LiveData } from "../html/data.js";
import { App } from "./app.js";
import type { Setting } from "./context.js";
import { Actions } from "./parts/actions.js";
import { Badge, Failure } from "./parts/basics.js";
import { Api } from "./sources/api.js";
import { liveSource } from "./sources/live.js";
import { follow, type Connection } from "./sources/stream.js";
import { Sql } from "./views/sql.js";

const data = JSON.parse(document.getElementById("data")!.textContent) as LiveData;
const api = new Api();
const fixed: Omit<Setting, "overview" | "revision"> = {
  source: liveSource(api, data),
  Sql: ({ parameters }) => <Sql api={api} queries={data.queries} parameters={parameters} />,
  Actions: ({ incident }) => <Actions api={api} incident={incident} />,
};
const NOTHING = { clusters: [], incidents: [], lostSources: [] };

function restartWith(token: string | null): void {
  api.token = token;
  location.reload();
}

function SignIn({ cause }: { cause?: string }) {
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    restartWith((new FormData(event.target as HTMLFormElement).get("token") as string).trim());
  }
  return (
    <form class="panel sign-in" onSubmit={onSubmit}>
      <h1>Sign in</h1>
      <p>
        Paste a token from the server's <code>server.tokens</code>: the read token to look, or the admin token to
        acknowledge and silence as well. It is kept until this tab closes.
      </p>
      {api.token !== null && <Failure error={new Error(`The server refused that token: ${cause}`)} />}
      <div class="row filters">
        <input name="token" type="password" aria-label="Token" required pattern="[ -~]+" autoFocus />
        <button class="primary">Sign in</button>
      </div>
    </form>
  );
}

function Live() {
  const [{ state, cause, overview, revision }, setConnection] = useState<Connection>({
    state: "connecting",
    revision: 0,
  });
  useLayoutEffect(() => void follow(api, (change) => setConnection((old) => ({ ...old, ...change }))), []);
  const status = (
    <>
      <Badge tone={state === "live" ? "info" : state === "lost" ? "critical" : "unknown"}>
        {state === "lost" ? "disconnected" : state.replace("-", " ")}
      </Badge>
      {api.token !== null && state !== "signed-out" && <button onClick={() => restartWith(null)}>Sign out</button>}
    </>
  );
  return (
    <App
      setting={{ ...fixed, overview: overview ?? NOTHING, revision }}
      status={status}
      notice={
        state === "lost" && (
          <Failure error={new Error(`${cause} What you see may be out of date. This page keeps trying.`)} />
        )
      }
      instead={
        state === "signed-out" ? (
          <SignIn cause={cause} />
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

render(<Live />, document.getElementById("app")!);
