import { hierarchy, treemap, treemapSquarify, type HierarchyRectangularNode } from "d3-hierarchy";
import type { Schemas } from "@/api/client";

export type Tile = Schemas["Tile"];
type Node = HierarchyRectangularNode<Tile>;

export interface Placed {
  tile: Tile;
  /** A group is a frame with a heading, around its own tiles. */
  isGroup: boolean;
  box: { left: number; top: number; width: number; height: number };
}

export const HEADING = 22;
const GAP = 2;

/** A chain of branches with one child each becomes its last, so that no room goes to frames around frames. */
function collapsed(tile: Tile): Tile {
  const [only, second] = tile.tiles ?? [];
  if (!only?.coverage || second) return { ...tile, tiles: tile.tiles?.map(collapsed) };
  const name = only.name === "./" ? tile.name : tile.name === "(root)" ? only.name : `${tile.name}/${only.name}`;
  return collapsed({ ...only, name });
}

const hasRoom = (node: Node) => node.x1 - node.x0 >= 4 * HEADING && node.y1 - node.y0 >= 2.5 * HEADING;

/** Largest first, and each group before its tiles. */
export function layOut(top: Tile, width: number, height: number): Placed[] {
  const root = hierarchy(collapsed(top), (tile) => tile.tiles)
    .sum((tile) => (tile.tiles?.length ? 0 : Math.max(1, tile.characters)))
    .sort((a, b) => b.data.characters - a.data.characters);
  const frame = (size: number) => (node: Node) => (node.depth ? size : 0);
  const layout = treemap<Tile>()
    .tile(treemapSquarify.ratio(1))
    .size([width, height])
    .round(true)
    .paddingInner(GAP)
    .paddingOuter(frame(GAP + 1))
    .paddingTop(frame(HEADING));
  return (layout(root).children ?? []).flatMap(place);
}

function place(node: Node): Placed[] {
  const box = { left: node.x0, top: node.y0, width: node.x1 - node.x0, height: node.y1 - node.y0 };
  if (box.width < GAP || box.height < GAP) return [];
  const inside = node.children && hasRoom(node) ? node.children.flatMap(place) : [];
  return [{ tile: node.data, isGroup: inside.length > 0, box }, ...inside];
}
