// Building the page. Text only ever becomes text nodes, never markup.

/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @param {string} tag with its classes, as in "p.soft"
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function el(tag, ...children) {
    const [name, ...classes] = tag.split('.');
    const element = document.createElement(name);
    element.className = classes.join(' ');
    for (const child of children)
        if (child)
            element.append(child);
    return element;
}

/** @type {(label: string, action: () => unknown) => HTMLElement} */
export const button = (label, action) => Object.assign(el('button', label), {type: 'button', onclick: action});

/**
 * @param {string[]} headings one that starts with ">" heads a column of numbers
 * @param {Child[][]} rows
 * @param {string} empty what to say instead of a table without rows
 * @returns {HTMLElement}
 */
export function table(headings, rows, empty) {
    const kinds = headings.map(heading => heading.startsWith('>') ? '.number' : '');
    const head = el('tr', ...headings.map((heading, i) => el('th' + kinds[i], heading.replace(/^>/, ''))));
    const body = el('tbody');
    for (const row of rows)
        body.append(el('tr', ...row.map((cell, i) => el('td' + kinds[i], cell))));
    return rows.length ? el('table', el('thead', head), body) : el('p.soft', empty);
}

/**
 * Replaces an element's content only when it would change, so that no click is lost to a redraw.
 * @param {HTMLElement} holder
 * @param {Child[]} children
 */
export function fill(holder, ...children) {
    const next = /** @type {HTMLElement} */ (holder.cloneNode());
    next.append(...el('div', ...children).childNodes);
    if (!next.isEqualNode(holder))
        holder.replaceChildren(...next.childNodes);
}

/** @type {(error: unknown) => HTMLElement} */
export const problem = error => el('p.problem', error instanceof Error ? error.message : String(error));

/**
 * Buttons of which one is pressed.
 * @param {Record<string, number>} choices
 * @param {string} first
 * @param {(value: number) => void} choose
 * @returns {HTMLElement[]}
 */
export function chooser(choices, first, choose) {
    const buttons = Object.entries(choices).map(([label, value]) => button(label, () => {
        press(label);
        choose(value);
    }));
    /** @type {(label: string) => void} */
    const press = label => buttons.forEach(each => each.setAttribute('aria-pressed', `${each.textContent === label}`));
    press(first);
    return buttons;
}

/** @type {(field: Field) => HTMLElement} */
function labelled(field) {
    const input = field.choices ? el('select', ...field.choices.map(choice => new Option(choice, choice))) : el('input');
    Object.assign(input, {name: field.name, required: !field.optional});
    if (!field.choices)
        Object.assign(input, {type: field.type ?? 'text', defaultValue: field.value ?? ''});
    return el('label', field.label, input, field.hint && el('small', field.hint));
}

/**
 * A form that shows what `submit` returns or throws, and keeps what was typed unless it succeeded.
 * @param {Field[]} fields
 * @param {string} action
 * @param {(values: Record<string, string>) => Promise<Child | void>} submit
 * @param {HTMLElement[]} others more buttons
 * @returns {HTMLFormElement}
 */
export function form(fields, action, submit, ...others) {
    const send = Object.assign(el('button', action), {type: 'submit', disabled: false});
    const outcome = el('p');
    const element = /** @type {HTMLFormElement} */ (
        el('form', ...fields.map(labelled), el('div.actions', send, ...others), outcome));
    outcome.setAttribute('role', 'status');
    element.autocomplete = 'off';
    element.onsubmit = async event => {
        event.preventDefault();
        send.disabled = true;
        try {
            const entries = [...new FormData(element)].map(([name, value]) => [name, String(value)]);
            fill(outcome, await submit(Object.fromEntries(entries)) || null);
            element.querySelectorAll('input').forEach(input => input.value = input.defaultValue);
        } catch (error) {
            fill(outcome, problem(error));
        }
        send.disabled = false;
    };
    return element;
}

/**
 * Such a form in a dialog.
 * @param {string} title
 * @param {Field[]} fields
 * @param {string} action
 * @param {(values: Record<string, string>) => Promise<unknown>} submit
 * @returns {Promise<boolean>} whether it was done
 */
export function ask(title, fields, action, submit) {
    const dialog = document.createElement('dialog');
    const cancel = button('Cancel', () => dialog.close());
    dialog.append(el('h2', title), form(fields, action, values => submit(values).then(() => dialog.close('done')), cancel));
    document.body.append(dialog);
    dialog.showModal();
    return new Promise(resolve => dialog.onclose = () => {
        dialog.remove();
        resolve(dialog.returnValue === 'done');
    });
}
