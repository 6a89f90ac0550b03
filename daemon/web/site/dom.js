// A page is a function that describes it, and `patch` changes only what differs, so a redraw keeps focus and scrolling.
// Text only ever becomes text nodes, never markup.

export class Part {
    /**
     * @param {string} tag
     * @param {Props} props
     * @param {Child[]} children
     */
    constructor(tag, props, children) {
        this.tag = tag;
        this.props = props;
        this.children = children;
    }
}

/** @type {(first: unknown) => first is Props} */
const isProps = first => first instanceof Object && first.constructor === Object;

/**
 * @param {string} tag with its classes, as in "p.soft"
 * @param {Props | Child} [first] attributes and `on…` handlers, or the first child
 * @param {Child[]} rest
 * @returns {Part}
 */
export function el(tag, first, ...rest) {
    const [name, ...classes] = tag.split('.');
    const [props, children] = isProps(first) ? [first, rest] : [{}, [first, ...rest]];
    return new Part(name, {...props, class: classes.join(' ').trim() || null}, children);
}

/** @type {WeakMap<Node, Map<string, ChildNode>>} */
const childrenOf = new WeakMap();
/** @type {WeakMap<Node, Props>} */
const propsOf = new WeakMap();

/**
 * A child is known by its `key`, or else by its place, which a list or a missing child before it does not shift.
 * @type {(children: Child[], path: string) => [string, Part | string][]}
 */
const identify = (children, path) => children.flatMap((child, place) => {
    if (Array.isArray(child))
        return identify(child, `${path}${place}/`);
    if (child instanceof Part)
        return [[`${path}${child.props.key ?? place} ${child.tag}`, child]];
    return child ? [[path + place, child]] : [];
});

/** @type {(element: any, props: Props) => void} */
function setProps(element, props) {
    const before = propsOf.get(element) ?? {};
    propsOf.set(element, props);
    for (const name of Object.keys({...before, ...props})) {
        const value = props[name];
        if (name === 'value' ? element.value !== value : name.startsWith('on'))
            element[name] = value;
        else if (value === before[name] || ['value', 'key', 'drawn'].includes(name))
            continue;
        else if (value === undefined || value === null || value === false)
            element.removeAttribute(name);
        else
            element.setAttribute(name, value === true ? '' : value);
    }
}

/** @type {(parent: Element, children: Child[]) => void} */
export function patch(parent, children) {
    const before = childrenOf.get(parent) ?? new Map(), after = new Map(), wanted = new Map(identify(children, ''));
    for (const [key, node] of before)
        if (!wanted.has(key))
            node.remove();
    let next = parent.firstChild;
    for (const [key, child] of wanted) {
        const node = before.get(key) ?? (child instanceof Part ? document.createElement(child.tag) : new Text());
        after.set(key, node);
        if (node === next)
            next = node.nextSibling;
        else
            parent.insertBefore(node, next);
        if (child instanceof Part) {
            patch(node, child.children);
            setProps(node, child.props);
            child.props.drawn?.(node);
        } else if (node.data !== child) {
            node.data = child;
        }
    }
    childrenOf.set(parent, after);
}

const LONGEST_PRESS_MS = 1500;

let describe = () => /** @type {Child[]} */ ([]);
let due = false, pressedUntil = 0;

/** A page that cannot be drawn must not go on showing old numbers. */
function drawBody() {
    try {
        patch(document.body, describe());
    } catch (error) {
        document.body.replaceChildren();
        childrenOf.delete(document.body);
        patch(document.body, [el('p.outage', `This page cannot be shown: ${error}. `, el('a', {href: '#overview'}, 'Overview'))]);
        throw error;
    }
}

/** Draws the page again, but not under a finger: a row that moved would take the click away, or give it to another. */
export function redraw() {
    if (due)
        return;
    due = true;
    setTimeout(function draw() {
        if (performance.now() < pressedUntil)
            return void setTimeout(draw, 20);
        due = false;
        const focused = document.activeElement;
        drawBody();
        if (focused instanceof HTMLElement && document.activeElement === document.body)
            focused.focus({preventScroll: true});
    });
}

/** @param {() => Child[]} body */
export function mount(body) {
    describe = body;
    addEventListener('pointerdown', () => pressedUntil = performance.now() + LONGEST_PRESS_MS, true);
    for (const end of ['pointerup', 'pointercancel'])
        addEventListener(end, () => pressedUntil = performance.now() + 40, true);
    redraw();
}
