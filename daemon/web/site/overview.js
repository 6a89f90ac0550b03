// The whole line PC on one screen, to be read from across the room.
import {el} from './dom.js';
import {holdNotice, holdsByLine, sampleNotice} from './holds.js';
import {grouped, readStatus, shortName} from './plant.js';
import {address} from './route.js';
import {machineTile, notices, openAlerts, standingOf, tile} from './tiles.js';

const MOST_NOTICES = 4;

/** @type {(status: Status) => Child} */
function otherAlerts(status) {
    const alerts = openAlerts(status).filter(alert => alert.subject_type !== 'monitor'), more = alerts.length - MOST_NOTICES;
    return alerts.length > 0 && el('a.notices', {href: address('alerts')},
                                   notices(alerts.slice(0, MOST_NOTICES), status.time, ({subject}) => subject),
                                   more > 0 && el('div.notice', `And ${more} more.`));
}

/** Without the service the rest of the page fades or is missing, but these stand as before. */
const holdsInAnOutage = () => Object.entries(holdsByLine()).map(([name, line]) => Boolean(line?.holds) && el('div.line', {key: name}, el('h2', name), holdNotice(name)));

/** @returns {Child} */
export function overviewPage() {
    const {data: status, error} = readStatus();
    return [error && holdsInAnOutage(), status && overview(status, error)];
}

/** @type {(status: Status, error: Error | null) => Child} */
function overview(status, error) {
    const all = Object.keys(status.monitors).map(name => standingOf(name, status, error !== null));
    const lines = grouped(all.filter(each => each.monitor.target === 'lab'), each => each.monitor.line ?? '');
    const machines = grouped(all.filter(each => each.monitor.target === 'measured'), each => each.monitor.line ?? each.name);
    return el(
        error ? 'div.overview.faded' : 'div.overview', otherAlerts(status),
        lines.map(([line, properties]) => el(
            'div', {key: line}, el('div.line', el('h2', line, ' ', el('b', properties[0].monitor.product)),
                                   (line ? [line] : properties.map(({name}) => name)).map(name => !error && [holdNotice(name), sampleNotice(name)])),
            el('div.tiles', properties.map(each => tile(each, status.time, shortName(each.name, line)))))),
        machines.length > 0 && el('div.tiles.small', machines.map(([machine, standings]) => machineTile(machine, standings, status.time))),
        !all.length && el('section.soft', 'The config has no monitors yet.'));
}
