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

export const ROOT_MODULE_ID = "module:.";
export const HEADING = 22;
const GAP = 2;

/** The root module, and the files that lie directly in a module, are no folders of their own. */
const isUnnamed = (tile: Tile) => tile.id === ROOT_MODULE_ID || tile.name === "./";

function opened(tile: Tile): Tile[] {
  return isUnnamed(tile) && tile.tiles?.length ? tile.tiles.flatMap(opened) : [tile];
}

/** A chain of branches with one child each becomes its last, so that no room goes to frames around frames. */
function collapsed(tile: Tile): Tile {
  const tiles = tile.tiles?.flatMap(opened);
  const [only, second] = tiles ?? [];
  if (!only?.coverage || second) return { ...tile, tiles: tiles?.map(collapsed) };
  return collapsed({ ...only, name: isUnnamed(only) ? tile.name : `${tile.name}/${only.name}` });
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
