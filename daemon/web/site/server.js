// The one way to the server. A page says what it reads each time that it is drawn, and that is kept fresh.
import {redraw} from './dom.js';

const RETRY_MS = 2000, LOOK_MS = 250;

/** The service is given 3 s for its status, and a minute for a change. */
const QUICK_PATIENCE_MS = 5000, PATIENCE_MS = 70000;

/** An answer that is slow to make is asked for less often, so that an open page costs the line PC little. */
const REST_TO_WORK = 20, LONGEST_REST_MS = 20000;

/** @type {(url: string) => boolean} */
const isLive = url => /^(status|session)/.test(url);

export class LoginNeeded extends Error {}
export class NoReply extends Error {}

/** @type {(url: string, options: RequestInit, attempt?: AbortController) => Promise<any>} */
async function call(url, options, attempt = new AbortController()) {
    const timer = setTimeout(() => attempt.abort(), isLive(url) ? QUICK_PATIENCE_MS : PATIENCE_MS);
    let reply, body;
    try {
        reply = await fetch('api/' + url, {...options, signal: attempt.signal});
        body = await reply.json();
    } catch {
        throw new NoReply('the dashboard\'s server does not answer');
    } finally {
        clearTimeout(timer);
    }
    if (!reply.ok)
        throw new (reply.status === 401 ? LoginNeeded : Error)(body.error);
    return body;
}

/** @type {(query: Query) => string} */
export const queryText = query => String(new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => value === undefined ? [] : [[name, String(value)]])));

/** @typedef {Reading<any> & {url: string, every: number, due: number, attempt: AbortController | null, used: boolean}} Slot */

/** @type {Map<string, Slot>} */
const slots = new Map();

/** @param {Slot} slot */
async function fetchInto(slot) {
    slot.attempt?.abort();
    const attempt = slot.attempt = new AbortController(), start = performance.now();
    const news = await call(slot.url, {}, attempt).then(data => ({data, error: null, outdated: false}), error => ({error}));
    if (attempt !== slot.attempt)
        return;
    // Requests that were sent into an outage may never be answered.
    if (slot.url === 'status?' && slot.error instanceof NoReply && !news.error)
        slots.forEach(other => other === slot || fetchInto(other));
    const now = performance.now(), rest = isLive(slot.url) ? 0 : Math.min(REST_TO_WORK * (now - start), LONGEST_REST_MS);
    Object.assign(slot, news, {attempt: null, due: now + (news.error ? RETRY_MS : Math.max(slot.every, rest))});
    redraw();
}

/**
 * What is known of `path`. After the query changes, the last answer stays, marked as outdated, until the new one comes.
 * A page that asks a path for several things at once gives each a `use`.
 * @type {(path: string, query?: Query, every?: number, use?: unknown) => Reading<any>}
 */
export function read(path, query = {}, every = 5000, use = query.monitor) {
    const name = `${path} ${use}`, url = `${path}?${queryText(query)}`;
    const slot = slots.get(name) ??
                 {data: null, error: null, outdated: false, url: '', every, due: 0, attempt: null, used: true};
    slots.set(name, Object.assign(slot, {every, used: true}));
    if (slot.url !== url)
        fetchInto(Object.assign(slot, {url, outdated: true, error: null}));
    return slot;
}

/**
 * Runs `describe`, and forgets whatever it no longer reads.
 * @type {<T>(describe: () => T) => T}
 */
export function whileReading(describe) {
    slots.forEach(slot => slot.used = false);
    const described = describe();
    slots.forEach((slot, name) => slot.used || slots.delete(name));
    return described;
}

/** Afterwards everything is read again, also after a failure, which may only have lost the reply. */
export const post = (/** @type {string} */ path, /** @type {object} */ body) =>
    call(path, {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(body)})
        .finally(() => slots.forEach(fetchInto));

setInterval(() => slots.forEach(slot => slot.attempt || performance.now() < slot.due || fetchInto(slot)), LOOK_MS);
