enum Unit { PIECE, KILO = 5 };

struct Item {
    inline static int alive;
    double price;
    int shelves[3] = {};
    Item(double price) : price(price) { alive++; }
    Item(const Item &other) : Item(other.price) {}
    virtual ~Item() { alive--; }
    virtual double cost(int count) { return price * count; }
    Item operator+(const Item &other) { return Item(price + other.price); }
};

struct Offer : Item {
    Offer(double price) : Item(price) {}
    double cost(int count) override { return price * (count - count / 3); }
};

inline void split(double amount, int *whole, double *rest) { *rest = amount - (*whole = amount); }
