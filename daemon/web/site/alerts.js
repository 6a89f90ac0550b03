// The alerts that stand, the shelves, and the log.
import {ask, button, el, fill, problem, table} from './dom.js';
import {urgency, when} from './format.js';
import {change, get} from './server.js';

/** @type {(alert: Alert) => Promise<boolean>} */
function shelve({subject, kind}) {
    const fields = [
        {name: 'for', label: 'For how long', choices: ['1h', '4h', '8h', '1d', '7d']}, {name: 'reason', label: 'Why'}
    ];
    return ask(`Shelve ${kind} on ${subject}`, fields, 'Shelve', values => change({command: 'shelve', subject, kind, ...values}));
}

/** @returns {Page} */
export function alertsPage() {
    const trouble = el('div'), standing = el('div.live'), shelves = el('div.live'), log = el('div');
    let shown = '';

    /** @type {(command: string, about: Alert | Shelf) => Promise<void>} */
    const act = (command, {subject, kind}) => change({command, subject, kind: kind ?? undefined})
                                                  .then(() => fill(trouble), error => fill(trouble, problem(error)));

    /** @type {(alert: Alert) => (HTMLElement | string)[]} */
    const alertRow = alert => [
        el(`span.chip.${alert.acknowledged ? '' : urgency([alert])}`, alert.kind), alert.message,
        el('div.actions', alert.acknowledged ? el('span.soft', `acknowledged by ${alert.acknowledged_by}`) :
                                               button('Acknowledge', () => act('ack', alert)),
           alert.shelved ? el('span.soft', 'shelved') : button('Shelve', () => shelve(alert)))
    ];

    /** @type {(shelf: Shelf) => (HTMLElement | string)[]} */
    const shelfRow = shelf => [
        shelf.kind ?? 'all', shelf.subject, when(shelf.until), shelf.reason, shelf.author,
        el('div.actions', button('Unshelve', () => act('unshelve', shelf)))
    ];

    /** @type {(answer: {events: AlertLogEntry[]}) => void} */
    const showLog = ({events}) => fill(
        log, table(['Time', 'Event', 'Message'],
                   events.map(each => [when(each.time), `${each.kind} ${each.event}`, each.message]),
                   'There has been no alert.'));

    return {
        parts: [
            el('section', el('h2', 'Standing alerts'), trouble, standing), el('section', el('h2', 'Shelved'), shelves),
            el('section', el('h2', 'Log'), log)
        ],
        update(status) {
            fill(standing, table(['Kind', 'Message', ''], status.alerts.map(alertRow), 'None.'));
            fill(shelves, table(['Kind', 'Subject', 'Until', 'Why', 'By', ''], status.shelves.map(shelfRow), 'Nothing.'));
            // The store may lag the service, so the log is also read again every ten seconds.
            const now = JSON.stringify([status.alerts.map(each => [each.kind, each.subject, each.acknowledged]),
                                        status.shelves, status.time.slice(0, 18)]);
            if (now !== shown)
                get('alert-log').then(showLog, error => fill(log, problem(error)));
            shown = now;
        },
    };
}
