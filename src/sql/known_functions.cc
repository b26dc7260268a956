#include "sql/known_functions.h"

#include <ranges>
#include <string>

namespace tarn {
namespace {

// Each list has a space before and after each name.
constexpr std::string_view kGenerators =
    " generate_series json_each json_tree range repeat unnest ";

constexpr std::string_view kAggregates =
    " any_value approx_count_distinct approx_quantile arbitrary arg_max arg_max_null arg_min"
    " arg_min_null argmax argmin array_agg avg bit_and bit_or bit_xor bitstring_agg bool_and"
    " bool_or corr count count_if count_star countif covar_pop covar_samp entropy favg first fsum"
    " geomean group_concat histogram histogram_exact json_group_array json_group_object kahan_sum"
    " kurtosis kurtosis_pop last list listagg mad max max_by mean median min min_by mode product"
    " quantile quantile_cont quantile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2"
    " regr_slope regr_sxx regr_sxy regr_syy sem skewness stddev stddev_pop stddev_samp string_agg"
    " sum var_pop var_samp variance weighted_avg ";

constexpr std::string_view kDeterministic =
    // Windows.
    " cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank"
    " row_number"
    // Numbers.
    " abs acos acosh add asin asinh atan atan2 atanh bit_count cbrt ceil ceiling cos cosh cot"
    " degrees divide even exp factorial fdiv floor fmod gamma gcd get_bit greatest isfinite isinf"
    " isnan lcm least lgamma ln log log10 log2 mod multiply nextafter pi pow power radians round"
    " round_even sign signbit sin sinh sqrt subtract tan tanh to_base trunc xor"
    // Text and bytes.
    " ascii bar base64 bin bit_length char_length character_length chr concat concat_ws contains"
    " damerau_levenshtein decode encode ends_with format format_bytes from_base64 from_hex hamming"
    " hash hex ilike_escape instr jaccard jaro_similarity jaro_winkler_similarity lcase left"
    " left_grapheme len length length_grapheme levenshtein like_escape lower lpad ltrim md5"
    " md5_number nfc_normalize not_ilike_escape not_like_escape octet_length ord parse_dirname"
    " parse_dirpath parse_filename parse_path position prefix printf regexp_escape regexp_extract"
    " regexp_extract_all regexp_full_match regexp_matches regexp_replace regexp_split_to_array"
    " replace reverse right right_grapheme rpad rtrim sha1 sha256 split split_part starts_with"
    " str_split str_split_regex string_split string_split_regex string_to_array strip_accents"
    " strlen strpos substr substring substring_grapheme suffix to_base64 to_hex translate trim"
    " ucase unhex unicode upper url_decode url_encode"
    // Dates and times. With one argument, age() reads the clock.
    " century date_add date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc"
    " day dayname dayofmonth dayofweek dayofyear days_in_month decade epoch epoch_ms epoch_ns"
    " epoch_us era hour isodow isoyear julian last_day make_date make_time make_timestamp"
    " make_timestamp_ms make_timestamptz microsecond millennium millisecond minute month monthname"
    " nanosecond quarter second strftime strptime time_bucket timezone timezone_hour"
    " timezone_minute to_centuries to_days to_decades to_hours to_microseconds to_milliseconds"
    " to_minutes to_months to_quarters to_seconds to_timestamp to_weeks to_years try_strptime"
    " uuid_extract_timestamp week weekday weekofyear year yearweek"
    // Lists, structs, maps and JSON.
    " array_append array_cat array_concat array_contains array_cosine_similarity array_distance"
    " array_distinct array_extract array_filter array_has array_has_all array_has_any"
    " array_intersect array_length array_position array_prepend array_slice array_sort"
    " array_to_string array_transform array_value cardinality element_at flatten from_json json"
    " json_array json_array_length json_contains json_exists json_extract json_extract_path"
    " json_extract_path_text json_extract_string json_keys json_merge_patch json_object"
    " json_transform json_type json_valid json_value list_aggr list_aggregate list_append"
    " list_apply list_avg list_cat list_concat list_contains list_cosine_similarity list_count"
    " list_distance list_distinct list_element list_extract list_filter list_first list_has"
    " list_has_all list_has_any list_intersect list_last list_max list_median list_min"
    " list_position list_prepend list_reduce list_reverse list_reverse_sort list_select list_slice"
    " list_sort list_sum list_transform list_unique list_value list_where list_zip map map_concat"
    " map_contains map_entries map_extract map_extract_value map_from_entries map_keys map_values"
    " row row_to_json struct_concat struct_extract struct_insert struct_pack struct_update to_json"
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
