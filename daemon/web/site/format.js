// Numbers, times and priorities as people read them.
import {el} from './dom.js';
import {session} from './server.js';

export const HOUR = 3600e3, DAY = 24 * HOUR;

/**
 * Three significant digits of `like`, so that the numbers of one monitor line up.
 * @type {(value: Maybe, like?: Maybe) => string}
 */
export function number(value, like = value) {
    if (value === null)
        return '–';
    const decimals = like ? 2 - Math.floor(Math.log10(Math.abs(like))) : 2;
    return value.toFixed(Math.min(Math.max(decimals, 0), 12));
}

/** @type {(value: number, like?: Maybe) => string} */
export const signed = (value, like = value) => (value < 0 ? '−' : '+') + number(Math.abs(value), like);

/** @type {Intl.DateTimeFormat | undefined} */
let calendar;

/**
 * "2027-01-04 06:10:00", in the plant's zone.
 * @type {(time: string | number) => string}
 */
export function timeText(time) {
    calendar ??= new Intl.DateTimeFormat(
        'sv-SE', {dateStyle: 'short', timeStyle: 'medium', timeZone: session.timezone ?? undefined});
    return calendar.format(new Date(time));
}

/** @type {(time: string | number | null) => HTMLElement} */
export const when = time => el('time', time === null ? '–' : timeText(time));

/** @type {(limits: {low: Maybe, high: Maybe}) => string} */
export const limitsText = ({low, high}) =>
    [low !== null && `at least ${low}`, high !== null && `at most ${high}`].filter(Boolean).join(', ');

/**
 * The class that gives alerts their colour; none for those that need no action.
 * @type {(alerts: Alert[]) => string}
 */
export function urgency(alerts) {
    const standing = alerts.filter(alert => !alert.shelved);
    if (standing.some(alert => alert.priority === 'critical' || alert.priority === 'high'))
        return 'urgent';
    return standing.length ? 'warn' : '';
}
