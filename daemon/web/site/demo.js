// The switches for the simulated plant's faults, which only `millwatch demo` offers.
import {change} from './account.js';
import {el} from './dom.js';
import {actionButton} from './forms.js';

/** @type {(session: Session) => Child} */
export const demoFaults = ({demo_faults: faults}) => faults && el(
    'aside.bar.faults', el('b', 'Start a simulated fault:'),
    Object.entries(faults).map(([name, {effect, on}]) => el(
        on ? 'span.chip.warn' : 'span', {key: name, title: effect},
        actionButton(`fault ${name}`, `${on ? 'mend ' : ''}${name.replace('-', ' ')}`, () => change({command: 'demo_fault', name, on: !on})))));
