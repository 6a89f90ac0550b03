// Every measured monitor in one list, with the one to walk to first at the top.
import {el} from './dom.js';
import {number} from './format.js';
import {readStatus} from './plant.js';
import {address} from './route.js';
import {byTone, notices, percentText, standingOf, valueText, verdict} from './tiles.js';
import {section, shown, table} from './widgets.js';

/** The bar's ends, in halves of the 90% interval. */
const FULL_WIDTHS = 4;

/** @type {(standing: Standing) => Child} */
function departure({widths}) {
    const share = 50 * Math.min(Math.abs(widths ?? 0) / FULL_WIDTHS, 1);
    return widths !== null && el('div.departure', el('div', {style: `left: ${widths < 0 ? 50 - share : 50}%; width: ${share}%`}));
}

/** @type {(standing: Standing) => number} */
const rank = ({monitor}) => monitor.baseline?.rank ?? 0;

/** @type {(status: Status, stale: boolean) => Part} */
function ranking(status, stale) {
    const standings = Object.keys(status.monitors).filter(name => status.monitors[name].target === 'measured')
                          .map(name => standingOf(name, status, stale)).sort((a, b) => byTone(a, b) || rank(a) - rank(b));
    return table(standings, [
        ['Monitor', ({name}) => el('a', {href: address('monitor', name)}, name)],
        ['State', verdict],
        ['>Measured', valueText],
        ['>Expected', ({monitor}) => number(monitor.estimate)],
        ['>Off now', ({percent}) => percentText(percent)],
        ['Interval', departure],
        ['>Week', ({monitor}) => percentText(monitor.baseline?.trend_percent ?? null)],
        ['', ({alerts, monitor}) => [notices(alerts, status.time), el('span.soft', monitor.reason)]],
    ], 'No monitor has a measured target.', ({name}) => name);
}

/** @returns {Child} */
export function machinesPage() {
    const reading = readStatus();
    return section('Machines, the least healthy first', null, shown(reading, status => ranking(status, reading.error !== null)), el(
        'p.soft', 'The bar sets the present departure against the 90% interval. Week is the departure from the baseline over the last week of running.'));
}
