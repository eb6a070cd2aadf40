/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every block but the wrappers' comes from deep inside the C++ library. */
#include <check.h>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Crate {
    char bytes[1000];
};

struct Label {
    char bytes[100];
};

std::vector<Crate> crates;
std::vector<long> weights;
std::vector<std::unique_ptr<Label>> labels(50);

int main()
{
    crates.resize(500); /* resize */
    for (long i = 0; i < 1024; i++)
        weights.push_back(i); /* push */
    std::function<void(int)> fill = [](int i) {
        labels[i] = std::make_unique<Label>(); /* callback */
    };
    for (int i = 0; i < 50; i++)
        fill(i);
}
