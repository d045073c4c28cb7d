// The classes that world.pkg binds.
#pragma once

struct Tile {
  int x = 0, y = 0;
};

struct Actor {
  int id = 0;
  Tile *tile = nullptr;
};

struct Unit : Actor {
  double health = 100;
  void hurt(double amount) { health -= amount; }
  int distance(const Unit *other) const { return other->tile->x - tile->x; }
  Tile position() const { return *tile; }
};

inline Unit *find_unit(int id) {
  static Tile tiles[256];
  static Unit units[256];
  int slot = id % 256;
  tiles[slot].x = units[slot].id = slot;
  units[slot].tile = &tiles[slot];
  return &units[slot];
}
