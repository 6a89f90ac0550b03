// A dygraphs chart as a part of a page. A mouse and a finger work alike: point to read, drag sideways to zoom.
import {el, patch} from './dom.js';
import {exact, number, timeText, withUnits} from './format.js';
import {timeTicks} from './time_axis.js';

export const INK = '#1e2226', SOFT = '#6b7279', FAINT = '#b4b9be', LIMIT = '#a04848', NOTE = '#2f6690';

const LEAST_DRAG_PIXELS = 12, SHORTEST_ZOOM_MS = 5000;

/** @type {Set<Chart>} */
const charts = new Set();

/** @type {(series: Series, text: string) => Part} */
const key = ({name, color, dots}, text) => el(dots ? 'span.key.dots' : 'span.key', {style: `--color: ${color}`}, name, ' ', text && el('b', text));

/**
 * In dygraphs NaN breaks a line and null does not, and with bands every cell has three numbers.
 * @type {(cell: Cell) => number[] | null}
 */
const triple = cell => typeof cell === 'number' ? [cell, cell, cell] : cell;

class Chart {
    /**
     * @param {HTMLElement} holder
     * @param {ChartPlan} plan
     */
    constructor(holder, plan) {
        const layer = (/** @type {string} */ className) => holder.appendChild(Object.assign(document.createElement('div'), {className}));
        this.canvas = layer('canvas');
        this.selection = layer('selection');
        this.cursor = layer('cursor');
        this.unitsLabel = layer('units');
        this.readout = layer('readout');
        this.plan = plan;
        this.drawing = plan.draw();
        this.graph = new Dygraph(this.canvas, this.rows(), this.options());
        /** @type {number | null} */
        this.dragFrom = null;
        /** @type {number | null} */
        this.pointed = null;
        this.canvas.onpointerdown = event => this.press(event);
        this.canvas.onpointermove = event => this.move(event);
        this.canvas.onpointerup = event => this.release(event);
        this.canvas.onpointercancel = () => this.endDrag();
        this.canvas.onpointerleave = event => event.pointerType === 'mouse' && this.point(null);
    }

    rows() {
        const {rows, span, series} = this.drawing;
        /** @type {ChartRow[]} */
        const all = rows.length ? rows : [[span?.[0] ?? 0, ...series.map(() => null)]];
        return all.map(([x, ...cells]) => [x, ...cells.map(triple)]);
    }

    options() {
        const {series, span, xUnits, underlays} = this.drawing;
        return {
            labels: ['x', ...series.map((_, i) => String(i))],
            series: Object.fromEntries(series.map(({color, dots, width, band, steps, dashed}, i) => [i, {
                color, strokeWidth: dots ? 0 : width ?? 1.4, drawPoints: Boolean(dots), pointSize: dots ?? 1, stepPlot: Boolean(steps),
                fillAlpha: band ?? 0, strokePattern: dashed ? [5, 4] : null,
            }])),
            axes: {
                x: xUnits === undefined ? {ticker: timeTicks} : {axisLabelFormatter: exact},
                y: {axisLabelFormatter: exact, axisLabelWidth: 64},
            },
            dateWindow: span ?? null,
            xRangePad: span ? 0 : 12,
            yRangePad: 22,
            customBars: true,
            connectSeparatedPoints: true,
            gridLineColor: '#dfe2e5',
            highlightCircleSize: 0,
            legend: 'never',
            interactionModel: {},
            underlayCallback: /** @type {Underlay} */ ((...where) => underlays?.forEach(draw => draw(...where))),
        };
    }

    /** @param {ChartPlan} plan */
    update(plan) {
        const changed = plan.of.some((part, i) => part !== this.plan.of[i]);
        this.plan = plan;
        if (changed) {
            this.drawing = plan.draw();
            this.graph.updateOptions({file: this.rows(), ...this.options()});
        }
        this.unitsLabel.textContent = this.drawing.units;
        this.showReadout();
    }

    /**
     * A dot is read from a little way off, and a line at its nearest row.
     * @type {(x: number, column: number) => Cell}
     */
    cellAt(x, column) {
        const rows = this.drawing.rows.filter(row => row[column + 1] !== null);
        const pixelsTo = (/** @type {ChartRow} */ row) => Math.abs(this.graph.toDomXCoord(row[0]) - this.graph.toDomXCoord(x));
        const nearest = rows.reduce((best, row) => Math.abs(row[0] - x) < Math.abs(best[0] - x) ? row : best, rows[0]);
        return nearest && pixelsTo(nearest) <= (this.drawing.series[column].dots ? 1 : 3) * LEAST_DRAG_PIXELS ? nearest[column + 1] : null;
    }

    showReadout() {
        const {series, units, xUnits} = this.drawing, x = this.pointed ?? this.plan.marked ?? null;
        const area = this.graph.getArea(), left = x === null ? -1 : this.graph.toDomXCoord(x);
        const keys = series.map((each, column) => {
            const [low, value, high] = triple(x === null ? null : this.cellAt(x, column)) ?? [NaN, NaN, NaN];
            const range = low < high ? `${number(low, value)} to ${number(high, value)}` : '';
            const text = each.rangeOnly ? range : withUnits(number(value), units) + (range && ` (${range})`);
            return each.name && key(each, Number.isNaN(value) ? '' : text);
        });
        this.cursor.hidden = left < area.x || left > area.x + area.w;
        Object.assign(this.cursor.style, {left: `${left}px`, height: `${area.h}px`});
        patch(this.readout, [x !== null && el('b', xUnits === undefined ? timeText(x) : withUnits(number(x), xUnits)), keys]);
    }

    /** @param {PointerEvent} event */
    pixelOf(event) {
        const {x, w} = this.graph.getArea();
        return Math.min(Math.max(event.clientX - this.canvas.getBoundingClientRect().left, x), x + w);
    }

    /** @param {number | null} x */
    point(x) {
        this.pointed = x;
        this.showReadout();
        this.plan.onpoint?.(x);
    }

    /** @param {PointerEvent} event */
    press(event) {
        if (!event.isPrimary || event.button)
            return this.endDrag();
        this.dragFrom = this.pixelOf(event);
        this.canvas.setPointerCapture(event.pointerId);
    }

    /** @param {PointerEvent} event */
    move(event) {
        const pixel = this.pixelOf(event);
        if (this.dragFrom !== null && this.plan.onzoom)
            Object.assign(this.selection.style, {
                left: `${Math.min(pixel, this.dragFrom)}px`, width: `${Math.abs(pixel - this.dragFrom)}px`, height: `${this.graph.getArea().h}px`});
        else
            this.point(this.graph.toDataXCoord(pixel));
    }

    /** @param {PointerEvent} event */
    release(event) {
        if (this.dragFrom === null)
            return;
        const pixels = [this.dragFrom, this.pixelOf(event)], {onzoom, onpick} = this.plan;
        const [from, to] = pixels.map(pixel => this.graph.toDataXCoord(pixel));
        this.endDrag();
        this.point(onpick ? null : to);
        if (Math.abs(pixels[1] - pixels[0]) < LEAST_DRAG_PIXELS)
            onpick?.(Math.round(to));
        else
            onzoom?.(Math.round(Math.min(from, to)), Math.round(Math.max(from, to, Math.min(from, to) + SHORTEST_ZOOM_MS)));
    }

    endDrag() {
        this.dragFrom = null;
        this.selection.style.width = '0';
    }
}

/** @type {(classes: string, plan: ChartPlan) => Part} */
export const chart = (classes, plan) => el(`div.chart.${classes}`, {
    drawn(/** @type {HTMLElement} */ holder) {
        for (const each of charts)
            if (!each.canvas.isConnected && charts.delete(each))
                each.graph.destroy();
        const own = [...charts].find(each => each.canvas.parentNode === holder) ?? new Chart(holder, plan);
        charts.add(own);
        own.update(plan);
    },
});
