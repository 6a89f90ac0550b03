// The shapes of what the server sends. Numbers that are unknown are null.
type Maybe = number | null;

interface MonitorStatus {
    estimate: Maybe; low: Maybe; high: Maybe; measured: Maybe; model: Maybe;
    state: string; reason: string | null; product: string | null; units: string | null;
    target: 'lab' | 'measured'; limits: {low: Maybe; high: Maybe}; pinned: boolean;
    influences?: {input: string; effect: number}[];
}

interface Alert {
    kind: string; subject: string; subject_type: string; since: string; priority: string; message: string;
    acknowledged: boolean; acknowledged_by: string | null; shelved: boolean;
}

interface Shelf { subject: string; kind: string | null; until: string; reason: string; author: string; }
interface TagStatus { value: Maybe | string; quality: string; time: string | null; units: string | null; }

interface LinkStatus {
    address: string; up: boolean; reason: string | null; round_trip_ms: Maybe;
    polls: number; missed_polls: number; timeouts: number; bad_replies: number; exceptions: number;
}

interface Status {
    time: string; monitors: Record<string, MonitorStatus>; alerts: Alert[]; shelves: Shelf[];
    tags?: Record<string, TagStatus>; links: Record<string, LinkStatus>;
}

interface Session { user: string | null; login_to_read: boolean; has_users: boolean; timezone: string | null; }
interface TrendChange { time: number; model: number; product: string; low: Maybe; high: Maybe; }

interface Trend {
    step: number; changes: TrendChange[]; lab: [number, number][];
    points: [time: number, low: Maybe, estimate: Maybe, high: Maybe, measured: Maybe][];
}

interface LabEntry {
    id: number; sampled: number; value: number; standing: string; product: string; author: string; note: string;
    estimate: Maybe; low: Maybe; high: Maybe;
}

interface Stretch { from: number; to: number; product: string; estimate: number; risk: number; low: Maybe; high: Maybe; }
interface AlertLogEntry { time: string; kind: string; event: string; message: string; }
interface Field { name: string; label: string; hint?: string; type?: string; value?: string; optional?: boolean; choices?: string[]; }

interface Page {
    parts: HTMLElement[];
    /** Called with each new status, and with `stale` when it is only the last one known. */
    update(status: Status, stale: boolean): void;
    close?(): void;
}

declare class Dygraph {
    static HOURLY: number;
    static DAILY: number;
    static MINUTELY: number;
    constructor(element: HTMLElement, data: unknown[], options: object);
    updateOptions(options: object): void;
    toDomXCoord(x: number): number;
    destroy(): void;
}
