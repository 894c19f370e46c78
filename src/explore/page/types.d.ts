// What the Rust side sends, and what the page's modules share. An instance is given by its seat:
// its position in `Outline.instances`.

type Place = { file: string; line: number; endLine: number };
type Note = { text: string; depth: number; quote: [string, string, string] | null };
type Setting = { name: string; value: string; cases: string[]; doc: string | null };
type Zone = {
  name: string;
  doc: string | null;
  layout: string | null;
  column: number | null;
  plain: boolean;
};

interface Instance {
  name: string;
  actor: string;
  doc: string | null;
  icon: string | null;
  zone: number | null;
  order: number | null;
}

interface Outline {
  title: string;
  doc: string | null;
  variant: string | null;
  variants: string[];
  settings: Setting[];
  instances: Instance[];
  zones: Zone[];
  properties: { name: string; kind: string; doc: string | null }[];
  scenarios: { title: string; doc: string | null }[];
  starts: string[];
  files: { name: string; text: string }[];
  keywords: string[];
  warnings: string[];
}

interface Step {
  actor: string;
  kind: string;
  name: string;
  text: string;
  fault: boolean;
  message: { text: string; tone: string | null; sentAt: number | null } | null;
  place: Place | null;
}

/** The start, or one step. */
interface Entry {
  key: string;
  step: Step | null;
  seat: number | null;
  sender: number | null;
  phrases: string[];
  dispatches: string[];
  says: string[];
  error: string | null;
  breaks: string[];
  lastLine: number | null;
}

type Choice = { kind: string; text: string; key: string | null; detail: string };
type Menu = { choices: Choice[]; abridged: boolean };
type Button = { kind: string; name: string; label: string; doc: string | null; menu: Menu };
type Reading = { name: string; value: string; changed: boolean };
type Truth = { tone: string; text: string; reason: Note[] };

interface Card {
  up: boolean;
  status: string | null;
  mood: string | null;
  rows: string[];
  timers: { name: string; after: string | null }[];
  variables: Reading[];
  buttons: Button[];
}

interface Flight {
  from: number;
  to: number;
  name: string;
  text: string;
  tone: string | null;
  copies: number;
  ahead: number;
  cutOff: boolean;
  sentAt: number | null;
  menu: Menu | null;
}

interface Scene {
  cards: Card[];
  flights: Flight[];
  moreFlights: number;
  budgets: { name: string; left: string; whole: string }[];
  shared: Reading[];
  cuts: [number, number][];
  truths: Truth[];
  standing: Truth | null;
}

type Label = {
  mark: string;
  heading: string;
  property: string | null;
  reason: Note[];
  playable: boolean;
};
type Verdicts = { headline: string; exhibits: Label[]; running?: boolean };

/** A recorded run. */
interface Film {
  label: Label;
  loop: number | null;
  skipped: number;
  entries: Entry[];
  scenes: Scene[];
  script: string | null;
}

interface Recording {
  outline: Outline;
  verdicts: Verdicts;
  findings: (Film | null)[];
  scenarios: (Film | null)[];
  start: Film | null;
}

/** What the address holds. */
interface Position {
  variant: string | null;
  set: Record<string, string>;
  start: number;
  run: string[];
  at: number;
  loop: number | null;
}

interface Answer {
  problem?: string;
  edition: string;
  revision: number;
  outline: Outline | null;
  start: number;
  known: number;
  entries: Entry[];
  at: number;
  loop: number | null;
  scene: Scene;
  label: Label | null;
  notice: string | null;
  script: string | null;
}

type Pulse = {
  revision: number;
  problem: string | null;
  checked: string | null;
  verdicts: Verdicts | null;
};

/** Everything that is drawn. */
interface View {
  outline: Outline;
  /** The start, then each step. `at` and `loop` count among these. */
  entries: Entry[];
  /** How many steps of a long recorded run came before `entries`. */
  skipped: number;
  at: number;
  loop: number | null;
  scene: Scene;
  /** The finding or scenario that the run is. */
  label: Label | null;
}

type Problem = { title: string; text: string; reset?: () => void };

/** Where an engine shows what it learns. */
interface Display {
  view(view: View): void;
  verdicts(verdicts: Verdicts | null): void;
  problem(problem: Problem | null): void;
  notice(text: string): void;
}

/** What both the live page and a saved one can do. */
interface Engine {
  /** To a step, given the one that it is at or on its way to. */
  go(where: (at: number) => number): Promise<void>;
  show(what: { scenario: number } | { finding: number }): Promise<void>;
  script(): Promise<string | null>;
  /** Missing in a saved page. */
  live?: {
    take(key: string): Promise<void>;
    wish(wish: "settle" | "random" | "check" | "checkFromHere"): Promise<void>;
    cancel(): void;
    change(change: Partial<Position>): Promise<void>;
    set(name: string, value: string): Promise<void>;
  };
}

type Point = { x: number; y: number };
type Size = { width: number; height: number };
type Box = Point & Size;
