#pragma once

#include "model/analysis/runs/comparison.h"

namespace ks {

/// One kernel's configs, from all runs, against its shapes. Libraries' kernels belong to no list, and are left out.
struct ConfigMatrix {
    struct Cell {
        std::size_t shape = 0;
        std::optional<double> slowdown; ///< Its time over the shape's best.
        bool isTied = false;
        bool isUnclear = false; ///< It is the best of a run, and the verdict between the runs on this shape is unclear.
        std::string failure;    ///< A status; empty where it ran or was not tried.
    };
    struct Entry {
        const Config* config = nullptr;
        std::vector<std::string> lists; ///< Its named lists; where the runs have none, the runs that have it.
        std::vector<Cell> cells;        ///< For the shapes that it was tried on, in their order.
        std::size_t wins = 0;           ///< Ties count, and so does a shape on which it may be the best.
        double meanSlowdown = 0;        ///< Geometric, where it ran.
        bool isEverWrong = false;

        const Cell& on(std::size_t shape) const;
    };
    std::string kernel;
    std::vector<std::size_t> rows; ///< Its shapes, as indices into Comparison::rows.
    std::vector<std::string> shapes;
    std::vector<Entry> configs; ///< Those that run on the most shapes first, then the fastest.
};

/// A config that several runs timed has its best time. It points into the comparison's runs.
ConfigMatrix configMatrix(const Comparison& comparison, const std::string& kernel);

struct ListStanding {
    std::string name;
    std::size_t configs = 0;
    std::vector<std::string> wins, losses, unclear; ///< Shapes; a loss says by how much.
    std::optional<double> worstSlowdown;
    std::size_t neverWin = 0;
};
std::vector<ListStanding> standingsOfLists(const ConfigMatrix& matrix);

struct SmallestList {
    std::vector<const Config*> configs;
    bool isProven = true; ///< False where the search ran out of time, and a shorter one may exist.
    std::string python() const;
};
/// The fewest configs such that each shape has one within `percent` of its best. A tuner may pick any of a list for any
/// shape, so a config that is wrong on one is left out.
SmallestList smallestList(const ConfigMatrix& matrix, double percent);

} // namespace ks
