#include "sql/known_functions.h"

#include <ranges>
#include <string>

namespace tarn {
namespace {

// Each list has a space before and after each name.
constexpr std::string_view kGenerators =
    " generate_series json_each json_tree range repeat unnest ";

constexpr std::string_view kAggregates =
    " any_value approx_count_distinct approx_quantile arg_max arg_min argmax argmin array_agg avg"
    " bit_and bit_or bit_xor bool_and bool_or corr count count_if count_star countif covar_pop"
    " covar_samp entropy favg first fsum geomean group_concat histogram json_group_array"
    " json_group_object kurtosis last list listagg mad max max_by mean median min min_by mode"
    " product quantile quantile_cont quantile_disc regr_intercept regr_r2 regr_slope skewness"
    " stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance weighted_avg ";

constexpr std::string_view kDeterministic =
    // Windows.
    " cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank"
    " row_number"
    // Numbers.
    " abs acos add asin atan atan2 bit_count cbrt ceil ceiling cos cot degrees divide even exp"
    " factorial fdiv floor fmod gcd greatest isfinite isinf isnan lcm least ln log log10 log2 mod"
    " multiply pi pow power radians round round_even sign sin sqrt subtract tan trunc xor"
    // Text and bytes.
    " ascii bar base64 char_length chr concat concat_ws contains decode encode ends_with format"
    " format_bytes from_base64 from_hex hash hex ilike_escape instr jaccard jaro_winkler_similarity"
    " lcase left len length levenshtein like_escape lower lpad ltrim md5 nfc_normalize"
    " not_ilike_escape not_like_escape octet_length position prefix printf regexp_extract"
    " regexp_extract_all regexp_full_match regexp_matches regexp_replace regexp_split_to_array"
    " replace reverse right rpad rtrim sha1 sha256 split split_part starts_with str_split"
    " string_split string_split_regex string_to_array strip_accents strlen strpos substr substring"
    " suffix to_base64 to_hex translate trim ucase unhex unicode upper url_decode url_encode"
    // Dates and times. With one argument, age() reads the clock.
    " century date_add date_diff date_part date_sub date_trunc datediff datepart datesub"
    " datetrunc day dayname dayofmonth dayofweek dayofyear decade epoch epoch_ms epoch_ns epoch_us"
    " hour isodow isoyear last_day make_date make_time make_timestamp make_timestamptz microsecond"
    " millisecond minute month monthname quarter second strftime strptime time_bucket timezone"
    " to_days to_hours to_microseconds to_milliseconds to_minutes to_months to_quarters to_seconds"
    " to_timestamp to_weeks to_years try_strptime week weekday weekofyear year yearweek"
    // Lists, structs, maps and JSON.
    " array_contains array_extract array_length array_slice array_to_string array_value cardinality"
    " element_at flatten from_json json json_array json_array_length json_contains json_exists"
    " json_extract json_extract_string json_keys json_object"
    " json_type json_valid json_value list_aggr list_aggregate list_append list_apply list_avg "
    "list_concat"
    " list_contains list_distinct list_extract list_filter list_has_all list_has_any list_max"
    " list_min list_position list_reduce list_reverse list_slice list_sort list_sum list_transform"
    " list_unique list_value map map_entries map_extract map_keys map_values row struct_extract"
    " struct_insert struct_pack to_json"
    // The rest.
    " nullif typeof ";

constexpr std::string_view kKeywords =
    " current_catalog current_date current_role current_schema current_time current_timestamp"
    " current_user localtime localtimestamp session_user user ";

constexpr std::string_view kClocks =
    " current_date current_timestamp get_current_timestamp now today ";

constexpr std::string_view kSessionFunctions =
    " current_setting currval get_block_size getenv getvariable json_serialize_plan nextval"
    " pg_get_viewdef pg_sleep setseed sleep_ms write_log ";

bool Lists(std::string_view list, std::string_view name) {
  return name.find(' ') == std::string_view::npos &&
         list.find(" " + std::string(name) + " ") != std::string_view::npos;
}

}  // namespace

bool IsDeterministic(std::string_view function) {
  const bool is_operator = function.find_first_not_of("+-*/%^&|~!<>=@") == std::string_view::npos;
  return is_operator || Lists(kDeterministic, function) || IsAggregate(function) ||
         GeneratesRows(function);
}

std::vector<std::string_view> DeterministicFunctions() {
  std::vector<std::string_view> names;
  for (const std::string_view list : {kAggregates, kDeterministic}) {
    for (const auto name : std::views::split(list, ' ')) {
      if (!name.empty()) names.emplace_back(name.begin(), name.end());
    }
  }
  return names;
}

bool IsAggregate(std::string_view function) { return Lists(kAggregates, function); }
bool GeneratesRows(std::string_view function) { return Lists(kGenerators, function); }
bool IsFunctionKeyword(std::string_view word) { return Lists(kKeywords, word); }
bool ReadsClock(std::string_view function) { return Lists(kClocks, function); }
bool ReachesIntoSession(std::string_view function) { return Lists(kSessionFunctions, function); }

}  // namespace tarn
