// A ProbeSet on disk: probes.json, and the code objects as 0.co, 1.co and so on.

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/support/error.h"
#include "wavemma/support/json_limits.h"
#include "wavemma/support/sha256.h"
#include "wavemma/validation/device/gemm_check.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/device/probe_set.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;
using Document = nlohmann::ordered_json;

constexpr std::string_view kFormatName = "wavemma-probes";

std::string manifest_path(const fs::path& folder) { return folder / "probes.json"; }
std::string object_path(const fs::path& folder, std::size_t number) { return folder / fmt::format("{}.co", number); }

Document operations_json(std::span<const Operation> operations) {
  Document list = Document::array();
  for (const Operation& operation : operations) {
    Document& entry = list.emplace_back(Document{{"instruction", operation.instruction->mnemonic},
                                                 {"wave", operation.instruction->wave},
                                                 {"modifiers", to_string(operation.modifiers)},
                                                 {"mode", to_string(operation.mode)}});
    const std::optional<std::string> obstacle = probe_obstacle(operation);
    entry[obstacle ? "reason" : "kernel"] = obstacle.value_or(probe_name(operation));
  }
  return list;
}

const Document::array_t& list_at(const Document& object, const char* key) {
  return object.at(key).get_ref<const Document::array_t&>();
}

std::vector<Operation> read_operations(const Target& target, const Document::array_t& list, Encoding encoding) {
  std::vector<Operation> operations;
  operations.reserve(list.size());
  for (const Document& entry : list) {
    operations.push_back(find_operation(target.name, entry.at("instruction").get<std::string>(),
                                        {.wave = entry.at("wave").get<int>(),
                                         .modifiers = entry.at("modifiers").get<std::string>(),
                                         .mode = parse_mode(entry.at("mode").get<std::string>()),
                                         .encoding = encoding}));
  }
  return operations;
}

/// A damaged code object could bring the driver down, so none gets that far.
std::string read_object(const std::string& path, const std::string& digest) {
  InputFile file(path);
  std::string bytes(file.peek(file.remaining().value_or(0)));
  if (sha256(bytes) != digest) file.fail("it does not have its recorded digest; copy the folder again");
  return bytes;
}

ProbeSet read_set(const fs::path& folder, const Document& manifest) {
  if (manifest.at("format").get<std::string>() != kFormatName)
    throw Error(fmt::format("its 'format' is not '{}'", kFormatName));
  if (const int version = manifest.at("version").get<int>(); version != kProbeFolderVersion) {
    throw Error(fmt::format("it has version {}, and this wavemma reads version {}; use one release on both machines",
                            version, kProbeFolderVersion));
  }
  const Target& target = find_target(manifest.at("target").get<std::string>());
  ProbeSet set{.target = &target,
               .code_object_version = manifest.at("code_object_version").get<int>(),
               .omitted = read_operations(target, list_at(manifest, "omitted"), Encoding::kByHand)};
  for (const Document& entry : list_at(manifest, "objects")) {
    ProbeObject object{.bytes = read_object(object_path(folder, set.objects.size()), entry.at("sha256"))};
    if (entry.contains("gemm")) {
      object.gemm = entry.at("gemm").get<std::string>();
      if (entry.at("source_sha256") != gemm_source_digest(target, object.gemm))
        throw Error(fmt::format("its {} is another release's; use one release on both machines", object.gemm));
    } else {
      object.probes = read_operations(target, list_at(entry, "probes"), Encoding::kAssembler);
    }
    set.objects.push_back(std::move(object));
  }
  return set;
}

}  // namespace

void check_probe_folder(const std::string& folder) {
  std::error_code error;
  const bool usable = !fs::exists(folder, error) || (fs::is_directory(folder, error) && fs::is_empty(folder, error)) ||
                      fs::exists(manifest_path(folder), error);
  if (folder.empty() || !usable)
    throw Error(fmt::format("'{}' is in use; probes need a new or empty folder, or one that holds probes", folder));
}

void write_probe_set(const ProbeSet& set, const std::string& folder) {
  check_probe_folder(folder);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error(fmt::format("{}: cannot create the folder: {}", folder, error.message()));

  Document manifest{{"format", kFormatName},        {"version", kProbeFolderVersion},
                    {"target", set.target->name},   {"code_object_version", set.code_object_version},
                    {"objects", Document::array()}, {"omitted", operations_json(set.omitted)}};
  std::vector<OutputFile> files;
  for (const ProbeObject& object : set.objects) {
    Document& entry = manifest["objects"].emplace_back(Document{{"sha256", sha256(object.bytes)}});
    if (object.gemm.empty()) {
      entry["probes"] = operations_json(object.probes);
    } else {
      entry["gemm"] = object.gemm;
      entry["source_sha256"] = gemm_source_digest(*set.target, object.gemm);
    }
    files.emplace_back(object_path(folder, files.size())).write(object.bytes);
  }
  files.emplace_back(manifest_path(folder)).write(manifest.dump(2) + '\n');
  for (OutputFile& file : files) file.flush();
  for (OutputFile& file : files) file.commit();
  for (std::size_t stale = set.objects.size(); fs::remove(object_path(folder, stale), error);) ++stale;
}

ProbeSet read_probe_set(const std::string& folder) {
  constexpr std::int64_t kLargest = 16 << 20;
  const std::string path = manifest_path(folder);
  const std::string text = read_text_file(path, kLargest);

  try {
    check_json(text);
    return read_set(folder, Document::parse(text));
  } catch (const Document::exception& error) {
    throw Error(fmt::format("{} is not a manifest that 'wavemma device --build' wrote: {}", path, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{} cannot be used: {}", path, error.what()));
  }
}

}  // namespace wavemma
