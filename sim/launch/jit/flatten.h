// A kernel as one function, with its blocks in the order in which a wave runs them.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
}  // namespace llvm

namespace wavemma {

/// A copy of the kernel in the same module, with calls inlined, scalars out of memory, and one back edge to each loop.
/// The caller erases it. Adds to `unsupported` what cannot be inlined.
[[nodiscard]] llvm::Function& flatten(llvm::Function& kernel, std::set<std::string>& unsupported);

/// The reachable blocks. Every edge but a loop's back edge leads forward, and a loop's blocks are adjacent, so lanes
/// that leave a branch or a loop early come to wait behind those that have not.
[[nodiscard]] std::vector<llvm::BasicBlock*> reconvergence_order(llvm::Function& function);

}  // namespace wavemma
