// The C++ classes of a small game. They know nothing of Lua.
#include <string>

class Node {
 public:
  static int alive;
  std::string name;

  explicit Node(const std::string &name) : name(name) { alive++; }
  virtual ~Node() { alive--; }
  virtual std::string describe() const { return "node " + name; }
};

class Sprite : public Node {
 public:
  int frame = 0;

  explicit Sprite(const std::string &name) : Node(name) {}
  std::string describe() const override { return "sprite " + name; }
};

// A sprite that the host owns, known to its callers only as a node.
Node *hero();
