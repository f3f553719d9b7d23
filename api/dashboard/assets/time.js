// Times, in the reader's zone and by the server's clock.

const arrivedAt = Date.now() - (performance.now() - performance.getEntriesByType("navigation")[0].responseStart);
const skew = Date.parse(document.body.dataset.now) - arrivedAt;
export const now = () => Date.now() + skew;

const format = (options) => new Intl.DateTimeFormat(undefined, options).format;
const toMinute = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const [day, minute, second] = [format({ month: "short", day: "numeric" }), format(toMinute), format({ ...toMinute, second: "2-digit" })];
const whole = format({ dateStyle: "medium", timeStyle: "long" });
const dated = (time) => (at) => (day(at) === day(now()) ? time(at) : `${day(at)} ${time(at)}`);

function span(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
  return `${Math.floor(seconds / 86_400)}d ${Math.floor(seconds / 3600) % 24}h`;
}

export const forms = {
  clock: dated(second),
  minute: dated(minute),
  lasted: (at) => span(now() - at),
  ago: (at) => (at > now() + 1000 ? `in ${span(at - now())}` : `${span(now() - at)} ago`),
};

export function localise(root, selector = "time") {
  for (const element of root.querySelectorAll(selector)) {
    const at = Date.parse(element.dateTime);
    const text = forms[element.dataset.as](at);
    if (element.textContent !== text) element.textContent = text;
    element.title ||= whole(at);
  }
}

localise(document);
setInterval(() => localise(document, "time[data-as=ago], time[data-as=lasted]"), 1000);
