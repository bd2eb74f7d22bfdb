// What the server sends: see description.cpp, session.cpp and frames.cpp.

type Cell = [number, number, number];
type Interval = [number, number];

interface ValueType {
  kind: "truth" | "state" | "whole" | "real";
  choices: string[];
}

interface Parameter {
  name: string;
  label: string;
  type: ValueType;
  value: string;
  pending: boolean;
  range: Interval;
  effect: "live" | "start" | "size";
}

/** A view or a field. */
interface Subject {
  name: string;
  title: string;
  isView: boolean;
  rank: number;
  extents: Cell;
  hexagonal: boolean;
  endless: [boolean, boolean, boolean];
  legend: { name: string; color: string }[];
}

interface Field extends Subject {
  type: ValueType;
  length: number;
  initial: string;
  isScenery: boolean;
  fitsPattern: boolean;
}

interface Run {
  edition: number;
  programs: number;
  name: string;
  file: string;
  savedName: string;
  isEdited: boolean;
  summary: string;
  seed: string;
  backend: string;
  device: string;
  cells: number;
  parameters: Parameter[];
  views: Subject[];
  fields: Field[];
  scale: string[];
  widestBrush: number;
  longestStroke: number;
  zoom: number | null;
  slice: number | null;
  range: Interval | null;
}

interface Status {
  revision: number;
  edition: number;
  generation: number;
  paused: boolean;
  /** Steps a frame, or 0 for as many as there is time for. */
  speed: number;
  rate: number;
  stopped: boolean;
  problem: string;
  messages: [number, string][];
  picture?: { left: number; top: number; shrink: number };
  pictureProblem?: string;
  range?: Interval;
  pattern?: { low: Cell; high: Cell };
}

interface Picture {
  image: ImageBitmap;
  subject: string;
  left: number;
  top: number;
  shrink: number;
}

interface Plots {
  generations: number[];
  columns: number;
  plots: { name: string; latest: string; values: (number | null)[] }[];
}

interface Mistake {
  file: string;
  line: number;
  column: number;
  message: string;
}

interface CellValue {
  name: string;
  title: string;
  elements: string[];
}

/** The middle of the stage in cells, and a cell's width in pixels. */
interface Aim {
  x: number;
  y: number;
  scale: number;
}

/** What a reload finds again. */
interface Settings {
  theme?: string;
  tab?: string;
  heard?: number;
  /** The program's name and size, for which the rest holds. */
  owner?: string;
  subject?: string;
  aim?: Aim;
  slice?: number;
  range?: Interval;
  isBrush?: boolean;
  brush?: { field: string; value: string; width: number };
  draft?: { programs: number; text: string };
}
