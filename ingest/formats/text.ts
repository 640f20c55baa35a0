import { levelOf, skipSpaces, type Line } from "../line.js";
import { readDate, readKlogDate } from "../time/stamps.js";
import { setLogger, setMessage, splitLogger } from "./loggers.js";

/** `[INFO]  logger: message`, which follows the date in both hclog and the Go log format before it. */
export function readLevelTag(line: Line, at: number): boolean {
  const { text } = line;
  if (text.charCodeAt(at) !== 91) return false;
  const close = text.indexOf("]", at);
  const level = close > 0 && levelOf(text, at + 1, text.charCodeAt(close - 1) === 32 ? close - 1 : close);
  if (!level) return false;
  line.level = level;
  line.format = line.stamp.clock === "local" ? "go" : "hclog";
  splitLogger(line, skipSpaces(text, close + 1));
  return true;
}

const CAPNSLOG = /(?:\[[\w.]+:\d+\] )?([CEWNIDT]) \| /y;

/** `W | etcdserver: message`. */
function readCapnslog(line: Line, at: number): boolean {
  CAPNSLOG.lastIndex = at;
  const match = CAPNSLOG.exec(line.text);
  if (!match) return false;
  line.format = "capnslog";
  line.level = levelOf(match[1]!);
  line.system = "etcd";
  splitLogger(line, CAPNSLOG.lastIndex);
  return true;
}

/** Tab-separated level, logger, caller, message and a JSON object. */
function readZapConsole(line: Line, at: number): boolean {
  const [levelName = "", ...parts] = line.text.slice(at).split("\t", 6);
  const level = levelOf(levelName);
  if (!level || parts.length < 2) return false;
  if (parts.at(-1)!.startsWith("{")) line.json = parts.pop()!;
  const caller = parts.findIndex((part) => /\.go:\d+$/.test(part));
  line.format = "zap";
  line.level = level;
  if (caller > 0) setLogger(line, parts[0]!);
  setMessage(line, parts[caller + 1] ?? "", 0);
  return true;
}

const GO_LEVEL = /[\w./-]{1,200}\.go:\d+: ([A-Za-z]{4,7}): /y;

/** `wal.go:403: Warning: message`: Go's own logger has no levels, so programs put a word in front. */
function readLevelWord(line: Line, at: number): boolean {
  GO_LEVEL.lastIndex = at;
  const level = levelOf(GO_LEVEL.exec(line.text)?.[1]?.toLowerCase() ?? "");
  if (!level) return false;
  line.format = "go";
  line.level = level;
  splitLogger(line, GO_LEVEL.lastIndex, true);
  return true;
}

/** How rsyslog writes a tab. */
const RSYSLOG_TAB = "#011";

export function readDatedLine(line: Line): boolean {
  const { text, stamp } = line;
  if (!readDate(text, 0, stamp)) return false;
  const at = skipSpaces(text, stamp.end);
  if (readLevelTag(line, at)) return true;
  if (readCapnslog(line, at)) return true;
  if (text.charCodeAt(stamp.end) === 9 && readZapConsole(line, at)) return true;
  if (readLevelWord(line, at)) return true;
  if (text.startsWith(RSYSLOG_TAB, stamp.end)) {
    line.resetText(text.replaceAll(RSYSLOG_TAB, "\t"));
    return readDatedLine(line);
  }
  stamp.clock = "none";
  return false;
}

const ETCD_RAFT_LEVEL = / ([A-Z]{4,5}): /y;

/** `raft2020/02/06 01:07:33 INFO: message`: the library's own logger, in etcd 3.4 and in other programs. */
export function readEtcdRaftLine(line: Line): boolean {
  const { text, stamp } = line;
  if (!text.startsWith("raft") || !readDate(text, 4, stamp)) return false;
  ETCD_RAFT_LEVEL.lastIndex = stamp.end;
  const match = ETCD_RAFT_LEVEL.exec(text);
  line.format = "capnslog";
  line.level = levelOf(match?.[1] ?? "");
  line.logger = "raft";
  setMessage(line, text, match ? ETCD_RAFT_LEVEL.lastIndex : stamp.end + 1);
  return true;
}

/** `E0912 22:26:59.856579       1 status.go:71] message`, with the message in quotes if fields follow. */
export function readKlog(line: Line): boolean {
  const { text, stamp } = line;
  if (text.charCodeAt(5) !== 32 || text.charCodeAt(8) !== 58 || !readKlogDate(text, 1, stamp)) return false;
  const close = text.indexOf("] ", stamp.end);
  line.level = levelOf(text[0]!);
  if (close < 0 || !line.level) {
    line.resetText(text);
    return false;
  }
  line.format = "klog";
  line.system = "kubernetes";
  line.logger = text.slice(text.lastIndexOf(" ", close) + 1, text.lastIndexOf(":", close));
  line.message = text.slice(text.charCodeAt(close + 2) === 34 ? close + 3 : close + 2);
  return true;
}

const LOGRUS = /^time="([^"]+)" level=(\w+) msg="?/;

/** `time="…" level=info msg="message"`, as k3s and RKE2 write it. */
export function readLogrus(line: Line): boolean {
  const match = LOGRUS.exec(line.text);
  if (!match) return false;
  readDate(match[1]!, 0, line.stamp);
  line.format = "logrus";
  line.level = levelOf(match[2]!);
  line.message = line.text.slice(match[0].length).replace(/"$/, "");
  return true;
}

const LOGRUS_TERMINAL = /^(TRAC|DEBU|INFO|WARN|ERRO|FATA|PANI)\[([^\]]{1,40})\] ?/;

/** `ERRO[0005] message`, as logrus writes to a terminal. The number is the seconds since the start, or else a date. */
export function readLogrusTerminal(line: Line): boolean {
  const match = line.text.charCodeAt(4) === 91 && LOGRUS_TERMINAL.exec(line.text);
  if (!match) return false;
  readDate(match[2]!, 0, line.stamp);
  line.format = "logrus";
  line.level = match[1] === "PANI" ? "fatal" : levelOf(match[1]![0]!);
  line.message = line.text.slice(match[0].length);
  return true;
}
