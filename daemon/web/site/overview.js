// Each monitor as a tile that can be read from across the room.
import {el, fill} from './dom.js';
import {limitsText, number, signed, urgency} from './format.js';

/** @type {(alert: Alert) => HTMLElement} */
const notice = alert => el(`div.notice.${alert.acknowledged ? '' : urgency([alert])}`, el('b', alert.kind), ' ',
                           alert.message, alert.acknowledged && ` (acknowledged by ${alert.acknowledged_by})`);

/** @type {(monitor: MonitorStatus) => string} */
function expectation({target, estimate, low, high, measured}) {
    const interval = low === null ? '' : `${number(low, estimate)} to ${number(high, estimate)}`;
    if (estimate === null)
        return '';
    if (target === 'lab')
        return interval ? `90% interval ${interval}` : 'no interval yet';
    const gap = measured !== null && estimate ? `, ${signed(100 * (measured - estimate) / Math.abs(estimate), 10)}%` : '';
    return `expected ${number(estimate)}${interval && ` (${interval})`}${gap}`;
}

/** @type {(name: string, status: Status, stale: boolean) => HTMLElement} */
export function tile(name, status, stale) {
    const monitor = status.monitors[name];
    const alerts = status.alerts.filter(each => each.subject_type === 'monitor' && each.subject === name);
    const limits = limitsText(monitor.limits);
    const value = monitor.target === 'lab' ? monitor.estimate : monitor.measured;
    const element = el(
        `a.tile.live.${urgency(alerts)}`,
        el('div.bar', el('h2', name), el('span.state', stale ? 'stale' : monitor.state.replace('_', ' '))),
        el('div.figure', stale || value === null ? el('span.soft', 'no value') : number(value), !stale && value !== null && el('small', monitor.units)),
        !stale && el('div', expectation(monitor)),
        el('div.soft', [monitor.product, limits && `limit: ${limits}`].filter(Boolean).join(' · ')),
        !stale && monitor.reason && el('div.notice', monitor.reason), ...alerts.filter(each => !each.shelved).map(notice));
    return Object.assign(element, {href: '#monitor/' + encodeURIComponent(name)});
}

/** @returns {Page} */
export function overviewPage() {
    const others = el('div.live'), tiles = el('div.tiles');
    return {
        parts: [others, tiles],
        update(status, stale) {
            const names = Object.keys(status.monitors);
            fill(others, ...status.alerts.filter(each => each.subject_type !== 'monitor' && !each.shelved).map(notice));
            others.hidden = !others.hasChildNodes();
            fill(tiles, ...names.map(name => tile(name, status, stale)),
                 !names.length && el('section.soft', 'The config has no monitors yet.'));
        },
    };
}
