import { useEffect } from "preact/hooks";
import { useLoad, useShared } from "../context.js";
import { Empty, Loaded, Panel } from "../parts/basics.js";
import { LineList } from "../parts/lines.js";
import { href, type Parameters } from "../route.js";

const REACH = 60;

/** One line among its neighbours in its file. */
export function LineView({ parameters }: { parameters: Parameters }) {
  const { source, report } = useShared();
  const { q } = parameters;
  const place = { file: parameters.file ?? "", line: Math.trunc(Number(parameters.line)) || 1 };
  const lines = useLoad(() => source.around(place.file, place.line, REACH, q), JSON.stringify([place, q]));
  const found = lines.value?.find(({ line }) => line === place.line);
  useEffect(() => document.querySelector(".line[aria-current=true]")?.scrollIntoView({ block: "center" }), [found]);
  const merged = found?.ts && (
    <a href={href("logs", { cluster: found.cluster ?? undefined, at: found.ts })}>All nodes at this moment</a>
  );
  return (
    <Panel title={`${place.file}:${place.line}`} aside={merged}>
      <Loaded from={lines}>
        {(all) => (
          <>
            {!found && (
              <Empty title="This line is not kept">
                {report
                  ? `${report.leftOut[0] ?? ""} Look in the original log.`
                  : "It may have expired. Look in the original log."}
              </Empty>
            )}
            {all.length > 0 && (
              <div class="scroller" tabIndex={0} role="group" aria-label="Log lines">
                <LineList lines={all} chosen={[place]} needle={q} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}
