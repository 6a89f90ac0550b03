// What most pages need: the plant as configured, which the store knows, and its status, which only the service does.
import {route} from './route.js';
import {read} from './server.js';
import {chooser} from './widgets.js';

/** @returns {Reading<{monitors: MonitorFacts[]}>} */
export const readPlant = () => read('plant', {}, 10000);

/** @returns {Reading<Status>} */
export const readStatus = () => read('status', {}, 1500);

/** @type {(target: MonitorFacts['target']) => MonitorFacts[]} */
export const monitorsOf = target => readPlant().data?.monitors.filter(monitor => monitor.target === target) ?? [];

/**
 * Without its line's name before it.
 * @type {(name: string, line: string | null) => string}
 */
export const shortName = (name, line) => line && name.startsWith(line + '.') ? name.slice(line.length + 1) : name;

/** @type {<T>(items: T[], keyOf: (item: T) => string) => [string, T[]][]} */
export const grouped = (items, keyOf) =>
    [...new Set(items.map(keyOf))].map(key => [key, items.filter(item => keyOf(item) === key)]);

/**
 * The line whose board a page is about. A lab monitor without a line stands for one.
 * @returns {{line: string, properties: MonitorFacts[], tools: Child}}
 */
export function chosenLine() {
    const lines = grouped(monitorsOf('lab'), ({name, line}) => line ?? name);
    const [line, properties] = lines.find(([name]) => name === route().query.line) ?? lines[0] ?? ['', []];
    return {line, properties, tools: chooser('line', lines.map(([name]) => name), line)};
}
