// A monitor's standing at a glance: grey while all is well, and what to do before why.
import {el} from './dom.js';
import {limitsText, number, person, rangeText, recentText, sentence, signed, withUnits} from './format.js';
import {shortName} from './plant.js';
import {address} from './route.js';
import {chip} from './widgets.js';

/** From the mildest. What is `marked` is wrong and calls nobody, as when its alert is shelved. */
const TONES = ['', 'marked', 'warn', 'urgent'];

/** @type {(tones: string[]) => string} */
export const gravest = tones => TONES[Math.max(0, ...tones.map(tone => TONES.indexOf(tone)))];

/** @type {(alert: Alert) => string} */
export const toneOf = ({shelved, suspended, priority}) =>
    shelved || suspended ? 'marked' : priority === 'critical' || priority === 'high' ? 'urgent' : 'warn';

/** @type {(status: Status) => Alert[]} */
export const openAlerts = status => [...status.alerts, ...status.suspended.map(alert => ({...alert, suspended: true}))];

/** @type {(alert: Alert, now: Instant) => string[]} */
export const marksOf = (alert, now) => [
    alert.recovering ? 'recovering' : '', alert.suspended ? 'suspended while stopped' : '',
    alert.shelved_until ? `shelved until ${recentText(alert.shelved_until, now)}` : '',
    alert.acknowledged ? `acknowledged by ${person(alert.acknowledged_by)}` : '',
].filter(Boolean);

/** The findings of these kinds quote a value of some minutes ago, which would contradict the live one beside it. */
const QUOTING_KINDS = ['limit', 'drift'];

/** @type {(alert: Alert) => boolean} */
const calls = ({acknowledged, shelved, suspended, recovering}) => !(acknowledged || shelved || suspended || recovering);

/**
 * One that somebody has dealt with takes a line.
 * @type {(alert: Alert, now: Instant, about: string, withAction: boolean) => Part}
 */
function notice(alert, now, about, withAction) {
    const key = `${alert.kind} ${alert.subject}`;
    const heading = `${about && `${about}: `}${alert.kind} alert`;
    if (!calls(alert))
        return el('div.notice', {key}, el('span', [heading, ...marksOf(alert, now)].join(', ')));
    return el(`div.notice.${toneOf(alert)}`, {key}, withAction && alert.action && el('b', alert.action),
              el('span', `${heading} since ${recentText(alert.since, now)}`),
              !QUOTING_KINDS.includes(alert.kind) && el('span.finding', sentence(alert.finding)));
}

/**
 * An action is given once. `about` names an alert's subject where that is not plain.
 * @type {(alerts: Alert[], now: Instant, about?: (alert: Alert) => string) => Part[]}
 */
export const notices = (alerts, now, about) =>
    alerts.map(alert => notice(alert, now, about?.(alert) ?? '', alerts.find(each => calls(each) && each.action === alert.action) === alert));

/** @type {(monitor: MonitorStatus, alerts: Alert[]) => string} */
function verdictOf({target, spec, state, baseline}, alerts) {
    if (target === 'lab' && spec)
        return {in: 'in spec', at_risk: 'at risk', out: 'out of spec'}[spec];
    // Some of a machine's limits also hold while it stands, when the status has no verdict.
    if (target === 'measured' && (spec ? spec === 'out' : alerts.some(({kind, suspended, recovering}) => kind === 'limit' && !suspended && !recovering)))
        return 'past limit';
    if (baseline?.episode && state !== 'stopped')
        return baseline.episode.state === 'open' ? 'drifting' : 'recovering';
    if (state !== 'ok')
        return state.replace('_', ' ');
    return target === 'lab' ? 'no limit' : alerts.length ? 'see alert' : 'normal';
}

/**
 * @param {string} name
 * @param {Status} status
 * @param {boolean} stale then nothing is said of the present
 * @returns {Standing}
 */
export function standingOf(name, status, stale) {
    const blank = {estimate: null, low: null, high: null, measured: null, spec: null, state: 'no_data', reason: null};
    const monitor = {...status.monitors[name], ...stale && blank}, {target, estimate, low, high, measured, spec} = monitor;
    const alerts = openAlerts(status).filter(alert => alert.subject_type === 'monitor' && alert.subject === name);
    const gap = measured === null || estimate === null ? null : measured - estimate;
    return {
        name, monitor, alerts,
        value: target === 'lab' ? estimate : measured,
        verdict: stale ? 'no data' : verdictOf(monitor, alerts),
        tone: gravest([...alerts.map(toneOf), (spec && spec !== 'in') || monitor.baseline?.episode ? 'marked' : '']),
        percent: gap === null || !estimate ? null : 100 * gap / Math.abs(estimate),
        widths: gap === null || low === null || high === null || high <= low ? null : gap / ((high - low) / 2),
    };
}

/** @type {(a: Standing, b: Standing) => number} */
export const byTone = (a, b) => TONES.indexOf(b.tone) - TONES.indexOf(a.tone);

/** @type {(standing: Standing) => Part} */
export const verdict = ({verdict: text, tone}) => chip(text, text === 'in spec' ? '' : tone);

/** @type {(percent: Maybe) => string} */
export const percentText = percent => percent === null ? '–' : `${signed(percent, 10)}%`;

/** @type {(standing: Standing) => string} */
function expectation({monitor: {target, estimate, low, high}, percent}) {
    if (estimate === null)
        return '';
    if (target === 'measured')
        return `expected ${number(estimate)}, ${percentText(percent)}`;
    return low === null ? 'no interval yet' : `90%: ${rangeText({low, high}, estimate)}`;
}

/** @type {(standing: Standing) => Part} */
const figure = ({value, monitor}) => el('div.figure', value === null ? el('span.soft', 'no value') : [number(value), el('small', monitor.units)]);

/** @type {(standing: Standing, now: Instant, title: string) => Part} */
export function tile(standing, now, title) {
    const {name, monitor, alerts, tone} = standing, limits = limitsText(monitor.limits);
    return el(`a.tile.${tone}`, {key: name, href: address('monitor', name)},
              el('div.bar', el('h2', title), verdict(standing)), notices(alerts, now),
              el('div.reading', figure(standing), el('div', el('div', limits && `limit: ${limits}`), el('div.soft', expectation(standing)))),
              monitor.reason && el('div.soft.finding', monitor.state === 'degraded' && 'degraded: ', monitor.reason));
}

/**
 * One tile for all of a machine's monitors. The one in the gravest state leads.
 * @type {(machine: string, standings: Standing[], now: Instant) => Part}
 */
export function machineTile(machine, standings, now) {
    const [first] = [...standings].sort(byTone);
    return el(`a.tile.small.${first.tone}`, {key: machine, href: address('monitor', first.name)},
              el('div.bar', el('h2', machine), verdict(first)),
              notices(standings.flatMap(({alerts}) => alerts), now, ({subject}) => subject === first.name ? '' : shortName(subject, machine)),
              figure(first),
              el('div.soft', [first.name !== machine && shortName(first.name, machine), first.percent !== null && percentText(first.percent)].filter(Boolean).join(' ')));
}

/** @type {(standing: Standing) => string} */
export const valueText = ({value, monitor}) => value === null ? '–' : withUnits(number(value), monitor.units);
