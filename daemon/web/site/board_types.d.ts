// The shapes of what the server says of board: lab results, quality, holds and reports.
interface LabEntry { id: number; sampled: number; value: number; standing: string; estimate: Maybe; low: Maybe; high: Maybe; }
interface LabReply { id: number; standing: string; message: string; }

interface LabResult {
    id: number; replaces: Maybe; monitor: string; property: string; value: Maybe; specimens: number[]; passes: boolean | null;
    sampled: string; reported: string; standing: string; doubt: string | null; author: string | null; note: string | null;
    changes: {time: string; standing: string; author: string; note: string | null}[];
}

interface Sample { sampled: string; sample_id: string | null; product: string | null; results: LabResult[]; }

interface QualityPoint {
    sampled: string; sample_id: string | null; mean: number; deviation: Maybe; deviation_limit: Maybe; failed: boolean; signals: string[];
}

interface QualityRow {
    monitor: string; property: string; product: string | null; units: string | null; boards: number; failed: number; held: number;
    mean: Maybe; between: Maybe; within: Maybe; lower: Maybe; upper: Maybe; low_limit: Maybe; high_limit: Maybe;
    conforms: boolean | null; from: string; to: string; chart: {centre: Maybe; low: Maybe; high: Maybe; points: QualityPoint[]};
}

interface Hold {
    id: number; state: string; line: string; product: string | null; from: string; to: string; volume: Maybe;
    orders: string[]; stacks: string[]; property: string; reason: string; retest: {time: string | null; stack: string | null};
    firm_at: string | null; late: boolean; closed: string | null; closed_by: string | null; note: string | null; covers?: boolean;
}

interface LineStatus {
    holds: number; pending: number; held_volume: Maybe; holding: boolean; sample?: {wanted: boolean; reason: string | null};
}

interface Board {
    time: string; line: string; state: string; product: string | null; order: string | null; stack: string | null;
    properties: {
        monitor: string; units: string | null; limits: Limits; estimate: Maybe; low: Maybe; high: Maybe; recomputed: boolean;
        reason: string | null; tests: (LabResult & {after_s: number; sample_id: string | null; product: string | null})[];
    }[];
    inputs: {input: string; units: string | null; value: Maybe; usual: Maybe; low: Maybe; high: Maybe; unusual: boolean}[];
    usual_boards?: number; holds: Hold[]; notes: Note[]; alerts: {since: string; until: string | null; message: string}[];
}

interface PropertyReport {
    monitor: string; units: string | null; tests: number; mean: Maybe; limits: Limits; margin: Maybe; five_percent: Maybe;
    spare: Maybe; failed: number; caught: number; missed: number; rmse: Maybe; bias: Maybe; coverage: Maybe;
}

interface ProductReport {
    product: string | null; hours: Maybe; volume: Maybe; resin: Maybe; resin_per_m3: Maybe; dose: Maybe; properties: PropertyReport[];
    holds: Record<string, {count: number; hours: number; volume: Maybe}>;
    spare_resin: {share: number; kg: Maybe; worth: Maybe; bound_by: string | null} | null;
}

interface LineReport { line: string; resin_price: Maybe; holds: Hold[]; products: ProductReport[]; }
