// The shapes of the lab's record and its statistics.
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
