// The frame around every page, and the choice of page.
import {loginForm, logIn, logOut, readSession} from './account.js';
import {alertsPage} from './alerts.js';
import {boardPage} from './board.js';
import {demoFaults} from './demo.js';
import {el, mount, redraw} from './dom.js';
import {recentText, timeText, useZone} from './format.js';
import {actionButton, openDialogs} from './forms.js';
import {healthPage} from './health.js';
import {holdsPage, openHolds} from './holds.js';
import {labPage} from './lab.js';
import {machinesPage} from './machines.js';
import {monitorPage} from './monitor.js';
import {overviewPage} from './overview.js';
import {monitorsOf, readStatus} from './plant.js';
import {qualityPage} from './quality.js';
import {reportPage} from './report.js';
import {address, route} from './route.js';
import {LoginNeeded, whileReading} from './server.js';
import {button, section, shown} from './widgets.js';

const waitingAlerts = () => readStatus().data?.alerts.filter(alert => !alert.acknowledged && !alert.shelved).length ?? 0;

/**
 * A page with a title is in the menu, if the plant has the kind of monitor that it needs.
 * @type {Map<string, {view: (route: Route) => Child, title?: string, needs?: MonitorFacts['target'], badge?: () => number}>}
 */
const PAGES = new Map([
    ['overview', {view: overviewPage, title: 'Overview'}],
    ['alerts', {view: alertsPage, title: 'Alerts', badge: waitingAlerts}],
    ['holds', {view: holdsPage, title: 'Holds', needs: 'lab', badge: openHolds}],
    ['lab', {view: labPage, title: 'Lab', needs: 'lab'}],
    ['quality', {view: qualityPage, title: 'Quality', needs: 'lab'}],
    ['board', {view: boardPage, title: 'Board', needs: 'lab'}],
    ['report', {view: reportPage, title: 'Reports', needs: 'lab'}],
    ['machines', {view: machinesPage, title: 'Machines', needs: 'measured'}],
    ['health', {view: healthPage, title: 'Health'}],
    ['monitor', {view: monitorPage}],
]);

/** @type {(badge?: () => number) => Child} */
function count(badge) {
    const counted = badge?.();
    return counted ? el('span.count', String(counted)) : null;
}

const menu = () => el('nav', [...PAGES].map(([page, {title, needs, badge}]) => title && (!needs || monitorsOf(needs).length > 0) &&
    el('a', {href: address(page), 'aria-current': page === route().page && 'page'}, title, count(badge))));

/** @type {(...middle: Child[]) => Part} */
function header(...middle) {
    const user = readSession().data?.user;
    return el('header', el('span.brand', 'millwatch'), middle,
              el('div.account', user ? actionButton('logout', `Log out ${user}`, logOut) : button('Log in', logIn)));
}

/** @type {string | undefined} of the server that these scripts came from */
let version;

function body() {
    const session = readSession(), here = route();
    if (!session.data)
        return [header(), el('main', shown(session, () => null))];
    if ((version ??= session.data.version) !== session.data.version)
        location.reload();
    useZone(session.data.timezone);
    const {data: status, error} = readStatus();
    if (error instanceof LoginNeeded || (session.data.login_to_read && !session.data.user))
        return [header(), el('main', section('This dashboard takes a login', null, loginForm()))];
    return [
        header(menu(), status && !error && el('time.clock', timeText(status.time))),
        demoFaults(session.data),
        el('main', {key: address(here.page, here.subject)}, (PAGES.get(here.page)?.view ?? overviewPage)(here)),
        error && el('p.outage', {role: 'alert'}, `No live data${status ? ` since ${recentText(status.time, Date.now())}` : ''}: ${error.message}`),
    ];
}

addEventListener('hashchange', redraw);
mount(() => whileReading(() => [body(), openDialogs()]));
