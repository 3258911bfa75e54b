#include "wavemma/sim/rounding_steps.h"

#include "wavemma/layouts/sparsity.h"
#include "wavemma/layouts/virtual.h"

namespace wavemma {
namespace {

using Products = std::vector<ProductSource>;

Products real_products(const Instruction& i) {
  Products products;
  for (int p = 0; p < i.products(); ++p) {
    products.push_back({.a_col = p,
                        .b_row = i.sparse ? static_cast<int>(expanded_k(p, 0)) : p,
                        .b_choices = i.sparse ? 4 : 1,
                        .k_block = i.scaled() ? p / i.scale_block : 0});
  }
  return products;
}

std::vector<Products> products_by_chain(const Operation& op) {
  if (!op.instruction->is_virtual()) return {real_products(*op.instruction)};
  std::vector<Products> chains;
  for (const Chain& chain : chains_of(op)) {
    Products& products = chains.emplace_back();
    for (std::size_t p = 0; p < chain.a_k.size(); ++p) {
      products.push_back({.a_col = static_cast<int>(chain.a_k[p]), .b_row = static_cast<int>(chain.b_k[p])});
    }
  }
  return chains;
}

}  // namespace

std::vector<RoundingStep> rounding_steps(const Datapath& datapath) {
  std::vector<RoundingStep> steps;
  int chain = 0;
  for (const Products& products : products_by_chain(datapath.operation)) {
    for (int p = 0; p < std::ssize(products); ++p) {
      // No step spans two real instructions.
      if (p % datapath.products() % datapath.step_length() == 0) steps.push_back({.chain = chain});
      steps.back().products.push_back(products[p]);
    }
    ++chain;
  }
  return steps;
}

}  // namespace wavemma
