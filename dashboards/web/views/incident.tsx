import { useState } from "preact/hooks";
import { headlineOf } from "../../../alerts/headline.js";
import type { Runbook } from "../../../pipelines/detectors/detector.js";
import type { Evidence, Incident } from "../../../pipelines/diagnosis/report.js";
import { useLoad, useShared } from "../context.js";
import { epochOf } from "../model/time.js";
import { Advice } from "../parts/advice.js";
import { Empty, Loaded, Panel, Prose, Sentences, ScrollingTable } from "../parts/basics.js";
import { SeverityBadge, ToConfirm } from "../parts/certainty.js";
import { LeadUp } from "../parts/clues.js";
import { Chain, Title, When } from "../parts/incidents.js";
import { LineList, visible } from "../parts/lines.js";
import { href, lineHref, type Parameters } from "../route.js";

function Context({ evidence: { file, line } }: { evidence: Evidence }) {
  const { source } = useShared();
  const lines = useLoad(() => source.around(file, line, 4), `${line} ${file}`);
  return (
    <Loaded from={lines}>
      {(found) =>
        found.length > 0 ? (
          <LineList lines={found} chosen={[{ file, line }]} />
        ) : (
          <p class="muted">Its neighbours are not kept.</p>
        )
      }
    </Loaded>
  );
}

function Quote({ evidence, first }: { evidence: Evidence; first: boolean }) {
  const { clock } = useShared();
  const [open, setOpen] = useState(first);
  return (
    <div class="quote">
      <div class="row">
        <a href={lineHref(evidence)} title={evidence.file}>
          {evidence.file.split("/").slice(-2).join("/")}:{evidence.line}
        </a>
        <span class="muted">{clock.full(evidence.time)}</span>
        <button class="small" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Hide" : "Show"} context
        </button>
      </div>
      <pre>{visible(evidence.text.trim())}</pre>
      {open && <Context evidence={evidence} />}
    </div>
  );
}

function RunbookPanel({ runbook }: { runbook: Runbook }) {
  return (
    <Panel title="Runbook">
      <p>
        <Prose text={runbook.meaning} />
      </p>
      <p>
        <Prose text={`Not to be confused with: ${runbook.notToBeConfusedWith}`} />
      </p>
      <h3>How to confirm it</h3>
      <Sentences of={runbook.confirm} />
      <h3>Steps</h3>
      <ol>
        {runbook.steps.map((step) => (
          <li>
            <Prose text={step} />
          </li>
        ))}
      </ol>
      {runbook.dataLoss && (
        <p class="notice warning">
          <Prose text={`Data loss: ${runbook.dataLoss}`} />
        </p>
      )}
    </Panel>
  );
}

function Earlier({ incident }: { incident: Incident }) {
  const { source, clock } = useShared();
  const same = useLoad(() => source.incidentsOfKind(incident.kind), incident.kind);
  return (
    <Loaded from={same}>
      {(all) => {
        const earlier = all.filter(({ start }) => epochOf(start) < epochOf(incident.start)).slice(0, 10);
        if (earlier.length === 0) return <p class="muted">None in these logs.</p>;
        return earlier.map(({ id, start, cluster, summary }) => (
          <p>
            <a href={href("incident", { id })}>{clock.full(start)}</a> in {cluster}: <Prose text={`${summary}.`} />
          </p>
        ));
      }}
    </Loaded>
  );
}

/** What a page about the whole chain says. A link names the root, whose own advice may have been overtaken. */
function Now({ chain }: { chain: Incident[] }) {
  const { Actions } = useShared();
  const { lead, summary, remedy } = headlineOf(chain);
  return (
    <article class={`headline ${lead.certainty} ${lead.severity}`} aria-label="Now">
      <div class="row">
        <SeverityBadge incident={lead} />
        <h2>
          Now: <Title incident={lead} />
        </h2>
        <span class="muted">
          in {lead.cluster} · <When incident={lead} />
        </span>
      </div>
      <p class="verdict">
        <Prose text={`${summary}.`} />
      </p>
      <ToConfirm incident={lead} />
      <Advice title="What to do now" text={remedy} />
      {Actions && <Actions incident={lead} />}
    </article>
  );
}

function Story({ incident }: { incident: Incident }) {
  const { source, overview, Actions } = useShared();
  const { id, kind, cluster, severity, summary, remedy, table, alternatives, evidence } = incident;
  const runbook = source.runbooks[kind];
  const chain = overview.incidents.filter((each) => each.chain === incident.chain);
  const at = incident.start ?? undefined;
  const now = chain.some(({ open }) => open) ? headlineOf(chain) : undefined;
  const isOvertaken = now !== undefined && now.lead.id !== id;
  const ownAdvice = isOvertaken && !now.remedy.includes(remedy);
  const advice = now && !isOvertaken ? now.remedy : remedy;
  return (
    <>
      {isOvertaken && <Now chain={chain} />}
      <article class={`headline ${incident.certainty} ${incident.open ? severity : "over"}`}>
        <div class="row">
          <SeverityBadge incident={incident} />
          <h1>{runbook?.title ?? kind}</h1>
          <span class="muted">
            {kind} in {cluster} · <When incident={incident} />
          </span>
        </div>
        <p class="verdict">
          <Prose text={`${summary}.`} />
        </p>
        <ToConfirm incident={incident} />
        {!isOvertaken && <Advice title={incident.open ? "What to do now" : "What to do"} text={advice} />}
        <div class="row">
          <a href={href("timeline", { cluster, at })}>On the timeline</a>
          <a href={href("logs", { cluster, at })}>All lines from its start</a>
        </div>
        {Actions && !isOvertaken && <Actions incident={incident} />}
      </article>
      <div class="columns">
        <div>
          {(ownAdvice || table || alternatives.length > 0) && (
            <Panel title="Details">
              {ownAdvice && (
                <details>
                  <summary>Advice for this incident alone, once the above is dealt with</summary>
                  <p>
                    <Prose text={remedy} />
                  </p>
                </details>
              )}
              {table && (
                <ScrollingTable name="Details" head={table[0] ?? []}>
                  {table.slice(1).map((row) => (
                    <tr>
                      {row.map((cell) => (
                        <td>{cell}</td>
                      ))}
                    </tr>
                  ))}
                </ScrollingTable>
              )}
              {alternatives.length > 0 && <h3>The logs show no cause. These would fit:</h3>}
              <Sentences of={alternatives.map(({ cause, test }) => `${cause.replace(/\.$/, "")}: ${test}`)} />
            </Panel>
          )}
          {chain.length > 1 && (
            <Panel title="Chain of causes">
              <Chain chain={chain} current={id} />
            </Panel>
          )}
          <LeadUp incident={incident} />
          <Panel title="Evidence">
            {evidence.map((each, n) => (
              <Quote key={`${each.line} ${each.file}`} evidence={each} first={n === 0} />
            ))}
          </Panel>
        </div>
        <div>
          {runbook && <RunbookPanel runbook={runbook} />}
          <Panel title="Earlier incidents of this kind">
            <Earlier incident={incident} />
          </Panel>
        </div>
      </div>
    </>
  );
}

export function IncidentView({ parameters: { id = "" } }: { parameters: Parameters }) {
  const { source, overview, revision } = useShared();
  const listed = overview.incidents.find((incident) => incident.id === id);
  const found = useLoad(
    async () => listed ?? (await source.incident(id)) ?? null,
    `${id} ${Boolean(listed)}`,
    revision,
  );
  if (listed) return <Story key={id} incident={listed} />;
  return (
    <Loaded from={found}>
      {(incident) =>
        incident ? (
          <Story key={id} incident={incident} />
        ) : (
          <Empty title="There is no such incident">
            Later lines may have explained it away. <a href={href("")}>See the current ones</a>.
          </Empty>
        )
      }
    </Loaded>
  );
}
