// The shapes of what the server sends, and of what the pages are built from. Numbers that are unknown are null.
type Maybe = number | null;
/** ISO 8601, or milliseconds. */
type Instant = string | number;

interface Limits { low: Maybe; high: Maybe; }
interface Session {
    user: string | null; login_to_read: boolean; has_users: boolean; timezone: string | null; version: string;
    demo_faults?: Record<string, {effect: string; on: boolean}>;
}
interface MonitorFacts { name: string; target: 'lab' | 'measured'; units: string | null; line: string | null; products: string[]; }

interface Cause { input: string; effect: number; level?: Maybe; usual?: Maybe; units?: string | null; with?: string[]; }

interface Why {
    message: string; change: number; against_from: string; causes: Cause[];
    products: {
        product: string | null; share: number; change: Maybe; unexplained: Maybe; uncertainty: Maybe; causes: Cause[];
        lab: {results: number; mean: Maybe; results_before: number; mean_before: Maybe};
    }[];
}

interface Explanation {
    estimate?: Maybe; influences?: Cause[]; note?: string;
    inputs?: Record<string, {value: Maybe; units: string | null}>;
}

interface Episode { state: string; since: string; finding: string; }
interface PastEpisode { from: string; to: string; closed: string; amount: Maybe; percent: Maybe; }
interface LongTrend { trend: {time: string; amount: Maybe}[]; episodes: PastEpisode[]; }

interface Baseline {
    from: string | null; to: string | null; rank: number; trend_percent: Maybe; episode: Episode | null;
    finds: {amount: number; useful: boolean} | null;
}

interface MonitorStatus extends Explanation {
    baseline?: Baseline;
    estimate: Maybe; low: Maybe; high: Maybe; measured: Maybe; state: string; reason: string | null; product: string | null;
    units: string | null; line: string | null; target: 'lab' | 'measured'; limits: Limits; spec: 'in' | 'at_risk' | 'out' | null;
}

interface Alert {
    kind: string; subject: string; subject_type: string; since: string; priority: string; finding: string; action: string | null;
    acknowledged: boolean; acknowledged_by: string | null; shelved: boolean; shelved_until: string | null;
    recovering: boolean; suspended?: boolean;
}

interface AlertEvent { time: string; kind: string; event: string; message: string; author: string | null; }
interface Shelf { subject: string; kind: string | null; until: string; reason: string; author: string; }
interface TagStatus { value: Maybe | string; quality: string; time: string | null; units: string | null; }

interface LinkStatus {
    address: string; up: boolean; reason: string | null; round_trip_ms: Maybe;
    polls: number; missed_polls: number; timeouts: number; bad_replies: number; exceptions: number;
}

interface Status {
    time: string; monitors: Record<string, MonitorStatus>; alerts: Alert[]; suspended: Alert[]; shelves: Shelf[];
    links: Record<string, LinkStatus>; holds: Hold[]; lines: Record<string, LineStatus | undefined>;
}

interface Note { time: string; kind: string; subject: string | null; text: string; author: string | null; }
interface TrendChange extends Limits { time: number; model: number; product: string; }

interface Trend {
    from: number; to: number; step: number; changes: TrendChange[]; lab: [number, number][];
    points: [time: number, low: Maybe, estimate: Maybe, high: Maybe, measured: Maybe, min: Maybe, max: Maybe][];
}

type Part = import('./dom.js').Part;
type Child = Part | string | null | false | undefined | Child[];
/** `key` tells an element from its siblings, and `drawn` is called with the element after each redraw. */
type Props = Record<string, any>;
type Column<T> = [heading: string, cell: (item: T) => Child] | false | undefined;

type Query = Record<string, string | number | undefined>;
interface Route { page: string; subject: string; query: Record<string, string>; }
interface Reading<T> { data: T | null; error: Error | null; outdated: boolean; }

type Typed = Record<string, string>;

interface Field {
    name: string; label: string; hint?: string; type?: string; value?: string; optional?: boolean; choices?: string[];
    /** What an empty one means. */
    blank?: string;
    /** A tablet may correct its spelling. */
    prose?: boolean;
    wide?: boolean;
}

interface Question { title: string; text?: string; fields: Field[]; action: string; submit(values: Typed): Promise<unknown>; }

interface Standing {
    name: string; monitor: MonitorStatus; alerts: Alert[]; value: Maybe; verdict: string; tone: string;
    /** How far a measurement is from the expected, in percent and in halves of the interval. */
    percent: Maybe; widths: Maybe;
}

/** A value, or the low end, the value and the high end. */
type Cell = number | number[] | null;
type ChartRow = [x: number, ...cells: Cell[]];
type Underlay = (context: CanvasRenderingContext2D, area: Area, graph: Dygraph) => void;
interface Area { x: number; y: number; w: number; h: number; }

/** One without a name is left out of the key. `dots` is their size, and `band` the opacity of the range. */
interface Series { name: string; color: string; width?: number; dots?: number; band?: number; steps?: boolean; dashed?: boolean; rangeOnly?: boolean; }

/** Without `xUnits`, x is time. */
interface Drawing { series: Series[]; rows: ChartRow[]; units: string | null; xUnits?: string | null; span?: number[]; underlays?: Underlay[]; }

interface ChartPlan {
    /** It is drawn again when one of these is another object. */
    of: unknown[];
    draw(): Drawing;
    marked?: Maybe;
    onpoint?(x: Maybe): void;
    onpick?(x: number): void;
    onzoom?(from: number, to: number): void;
}

declare class Dygraph {
    constructor(element: HTMLElement, data: unknown[], options: object);
    updateOptions(options: object): void;
    toDomXCoord(x: number): number;
    toDomYCoord(y: number): number;
    toDataXCoord(pixel: number): number;
    getArea(): Area;
    destroy(): void;
}
