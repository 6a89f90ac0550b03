// The alerts that stand, the shelves, and the log.
import {change} from './account.js';
import {el} from './dom.js';
import {person, sentence} from './format.js';
import {actionButton, ask} from './forms.js';
import {readStatus} from './plant.js';
import {address} from './route.js';
import {read} from './server.js';
import {marksOf, openAlerts, toneOf} from './tiles.js';
import {button, chip, section, shown, table, when} from './widgets.js';

/** @type {(about: Alert | Shelf) => string} */
const keyOf = ({subject, kind}) => `${kind} ${subject}`;

/** @type {(label: string, command: string, about: Alert | Shelf) => Child} */
const act = (label, command, about) =>
    actionButton(`${command} ${keyOf(about)}`, label, () => change({command, subject: about.subject, kind: about.kind ?? 'all'}));

/** @type {(alert: Alert) => Promise<boolean>} */
const shelve = ({subject, kind}) => ask({
    title: `Shelve ${kind} on ${subject}`,
    text: 'It stays on the dashboard, and calls nobody.',
    fields: [{name: 'for', label: 'For how long', choices: ['1h', '4h', '8h', '1d', '7d']}, {name: 'reason', label: 'Why', prose: true}],
    action: 'Shelve',
    submit: values => change({command: 'shelve', subject, kind, ...values}),
});

/** @type {(alerts: Alert[], now: Instant) => Part} */
export const alertTable = (alerts, now) => table(alerts, [
    ['Alert', alert => [
        chip(alert.kind, toneOf(alert)), ' ',
        alert.subject_type === 'monitor' ? el('a', {href: address('monitor', alert.subject)}, alert.subject) : alert.subject,
    ]],
    ['Since', alert => when(alert.since)],
    ['Action', alert => alert.action && el('b', alert.action)],
    ['Last finding', alert => [sentence(alert.finding), el('div.soft', marksOf(alert, now).join(', '))]],
    ['', alert => el('div.actions', !alert.acknowledged && act('Acknowledge', 'ack', alert), !alert.shelved && button('Shelve', () => shelve(alert)))],
], 'None.', keyOf);

/** @type {(shelves: Shelf[]) => Part} */
const shelfTable = shelves => table(shelves, [
    ['Subject', shelf => shelf.subject],
    ['Kind', shelf => shelf.kind ?? 'all'],
    ['Until', shelf => when(shelf.until)],
    ['Why', shelf => shelf.reason],
    ['By', shelf => person(shelf.author)],
    ['', shelf => el('div.actions', act('Unshelve', 'unshelve', shelf))],
], 'Nothing.', keyOf);

/** @type {(events: AlertEvent[], empty: string) => Part} */
export const eventTable = (events, empty) => table(events, [
    ['Time', ({time}) => when(time)],
    ['Event', ({kind, event}) => `${kind} ${event}`],
    ['By', ({author}) => person(author)],
    ['Message', ({message}) => person(message)],
], empty);

/** @returns {Child} */
export const alertsPage = () => [
    section('Standing alerts', null, shown(readStatus(), status => alertTable(openAlerts(status), status.time))),
    section('Shelved', null, shown(readStatus(), status => shelfTable(status.shelves))),
    section('Log', null, shown(read('alert-log', {}, 3000), ({events}) => eventTable(events, 'There has been no alert.'))),
];
