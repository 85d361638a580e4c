"""Every threshold of valley merging, with its origin.

simulated   set on generated tables without clusters, for a rate of false alarms
fitted      by logistic regression on generated tables: `python -m benchmarks.fit_weights`
literature  from the paper named
budget      bounds the time; a larger value should only refine the answer
by hand     chosen while looking at generated and benchmark tables, and derived from nothing
"""

from dataclasses import dataclass

Starts = tuple[tuple[str, tuple[int, ...]], ...]  # algorithms, and about how many pieces they cut
Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Calibration:
    """A `_z` is evidence on the scale of a normal deviate."""

    # Tables that need no test
    fewest_rows: int = 6  # by hand
    most_stacks: int = 30  # by hand: more different rows than this are a coarse scale
    stack_rows: int = 5  # by hand: the repeats that each of them needs
    even_steps: float = 1.5  # by hand: a scale's widest step, in narrowest steps
    corner_stacks: int = 4  # by hand: so few, on columns of two values, are no scale
    association_p: float = 0.01  # by hand: for two categories to be related, after Bonferroni

    # 1. Cleaning
    copied_rows: int = 10  # by hand: the different rows from which copies are looked for
    much_repeated: float = 5  # by hand: in median counts; such a row is a finding, not a copy
    continuous_distinct: float = 0.5  # by hand: the share of values that differ
    continuous_step: float = 0.3  # by hand: the finest step, in mean steps
    widest_steps_ignored: int = 4  # by hand: one in so many is left out of that mean
    rounded_share: float = 0.3  # by hand: of a column's values that repeat another
    unrepeated_share: float = 0.2  # by hand: with more, a column is not on a scale
    widest_step: float = 2  # by hand: in steps; a wider gap is real, and stays open
    far_neighbour: int = 3  # by hand: so many rows beside it do not keep a row from being far
    far_rows_per_neighbour: int = 10  # by hand: fewer neighbours count in a small table
    far_quantile: float = 0.9  # by hand: the usual distance to that neighbour
    far_distances: float = 6  # by hand: in usual distances
    far_radii: float = 2  # by hand: in median radii of the table

    # 2. Representations
    most_axes: int = 30  # budget
    rows_per_axis: int = 3  # by hand
    noise_edge: Numbers = (0.56, -0.95, 1.82, 1.43)  # literature: Gavish & Donoho (2014), ω(β)
    blur: float = 0.25  # by hand: in standard deviations of the first component left out
    uneven_spreads: float = 1.5  # by hand: the widest column, in narrowest columns
    elongation: float = 3  # by hand: the longest axis, in shortest axes
    whitening_floor: float = 0.02  # by hand: of the longest axis
    informative_p: float = 1e-4  # by hand: strict, since clusters are chosen to differ
    informative_share: float = 0.75  # by hand: with more columns kept, no search is repeated
    columns_scanned: int = 40  # budget
    column_cuts: Numbers = (0.15, 0.35, 0.5, 0.65, 0.85)  # budget: quantiles
    column_z: float = 1.8  # by hand: for a column to show a valley by itself

    # 3. Pieces
    neighbours: int = 10  # by hand: the links of a row in a chain
    core_neighbours: int = 5  # by hand: their mean distance is a row's core distance
    tree_axes: int = 3  # budget: up to here, a k-d tree finds neighbours sooner
    cluster_rows: tuple[int, int] = (3, 8)  # by hand: bounds on the smallest cluster, n^(1/3)
    most_pieces: int = 30  # budget: the finest start, until most pieces turn out to be clusters
    starts: Starts = (  # budget
        ("kmeans", (2, 3, 5, 9, 17, 30)),
        ("ward", (20,)),
        ("single", (6, 15, 40)),
    )
    further_starts: Starts = (("kmeans", (2, 4, 9, 20)), ("single", (15,)))  # budget
    many_rows: int = 3000  # budget
    starts_for_many_rows: Starts = (("kmeans", (3, 8, 30)), ("single", (15,)))  # budget
    shape_axes: int = 5  # budget: up to here, mixtures and spectral clustering cut too
    shape_starts: Starts = (("mixture", (3, 6, 12)), ("spectral", (2, 4, 7, 12)))  # budget
    crowded_share: float = 0.55  # by hand: of the pieces left as clusters, which calls for more
    more_pieces: float = 1.5  # budget
    recuts: tuple[int, ...] = (2, 4)  # budget: the pieces into which each cluster is cut again
    recut_rounds: int = 2  # budget

    # 4. The valley test
    bins: int = 32  # budget: between the two medians
    windows: tuple[int, ...] = (2, 3, 5, 8, 12, 18, 26)  # budget: in bins
    columns_penalty: float = 1.5  # by hand: z per column per row, up to 1
    shallow: float = 0.5  # by hand: the share of the density that a dip must not leave
    convex_rows: int = 15  # by hand: a smaller group counts as convex
    convex_sample: int = 200  # budget
    chords: int = 48  # budget
    curved_share: float = 0.5  # by hand: of a group's breadth that a cubic may explain
    hollow_distance: float = 1.5  # by hand: at a chord's middle, in distances at its ends
    hollow_share: float = 0.12  # by hand: of the chords
    contact_rows: int = 500  # budget
    contact_weights: Numbers = (0.25, 1.0, 0.25, 1.0)  # by hand: of core distances, try by try
    contact_parts: int = 12  # by hand: a contact holds about one in so many of a group's rows
    contact_sizes: tuple[int, int, int] = (15, 25, 45)  # by hand: the fewest at its three scales
    contact_astray: float = 0.1  # by hand: the share of rows on the wrong side
    nearest_pieces: int = 4  # budget: those that a piece is compared with first
    touching_z: float = 0.7  # budget: below it, a pair is joined without looking at others again
    hint_z: float = 1.1  # by hand: below it, pieces are joined at once
    rising_z: Numbers = (2.0, 2.4, 2.7, 3.0, 3.5, 4.0)  # budget: the bars tried in turn

    # 5. Valleys in doubt
    certain_z: float = 6.0  # by hand: from here on, no other feature is asked
    convex_weights: Numbers = (-15.6, 1.7, 0.7, 7.7, 1.5, -2.2, 0.5)  # fitted
    bent_weights: Numbers = (-14.3, 3.0, 0.3, 0.4, 1.7, -4.5, 3.6)  # fitted
    even_odds_z: float = 2.3  # simulated: cuts of one cluster exceed it as often as a valley's z
    z_per_log_odds: float = 1 / 3  # simulated: likewise
    boundary_neighbours: int = 4  # by hand
    boundary_closest: int = 3  # by hand: the rows whose distance is the boundary's width
    boundary_depth: float = 2.2  # by hand: in such widths, of the rows that line it
    most_boundary_z: float = 8  # by hand
    distance_range: tuple[float, float] = (0.3, 10)  # by hand: in summed standard deviations
    most_size: int = 200  # by hand
    end_rows: tuple[int, int] = (10, 30)  # by hand: those that show where a group points
    most_contrast: float = 1.5  # by hand: a log ratio of core distances

    # 6. Choosing
    first_valley_z: float = 2.8  # simulated: noise is called clusters about once in 100 tables
    further_valley_z: float = 2.7  # by hand
    extra_representation_z: float = 0.3  # by hand: the multiplicity penalty for looking again
    clear_z: float = 4.5  # by hand
    support_shares: Numbers = (0.8, 0.2)  # by hand: of the two terms in a valley's support
    support_scales: Numbers = (1.2, 5)  # by hand: their decay, in z
    severed_cost: float = 2  # by hand: per share of neighbour links that boundaries cut
    clearly_better: float = 0.005  # by hand: in support
    rival_margin_z: float = 0.35  # by hand: how far below the bar a finer alternative may lie
    single_look_z: float = 1  # by hand: off the bar, for a partition that is tested as it is
    subsamples: int = 3  # budget
    subsample_share: float = 0.8  # literature: Monti et al. (2003)
    stable_rand: float = 0.9  # by hand
    few_rows: int = 50  # by hand: with fewer, only a wide gap shows

    # 7. Overlapping groups
    mixture_axes: int = 5  # budget
    mixture_rows: int = 2500  # budget
    most_components: int = 16  # budget: within one cluster
    first_components: int = 4  # budget: doubled while BIC gains
    joint_components: tuple[int, int] = (6, 12)  # budget: beyond k at first, beyond 2k at most
    component_rows: int = 10  # by hand
    convex_share: float = 0.5  # by hand: of the clusters, for components to be looked for
    most_confusion: float = 0.2  # by hand: with more, a component is another's tail
    least_gain: float = 2.0  # by hand: log-likelihood over one mode, or a close pair is joined
    first_gain: float = 7.0  # by hand: the same, summed, where no valley was found
    gain_slack: float = 0.5  # by hand: a pair's gain may fall short by this plus √(k − 1)
    tail_shapes: Numbers = (0.6, 1, 1.4, 2, 3, 6, 25)  # budget: 2 is normal, more is flat
    modes_tried: tuple[float, float, int] = (0.01, 0.99, 21)  # budget: quantiles
    scale_steps: int = 8  # budget
    first_area: float = 2.5  # literature: √(2π), that of a normal curve
    flatness: tuple[float, float] = (0.14, 1.6)  # by hand: the larger of a and b / √n
    skewness: tuple[float, float] = (0.7, 50)  # by hand: the larger of a and b √k / n
    gain_range: tuple[float, float] = (-4, 7)  # by hand: as a feature, in z
    most_component_size: int = 150  # by hand: as a feature
    most_skewness: float = 2  # by hand: as a feature
    overlap_weights: Numbers = (-12.3, 0.3, 5.4, -4.8, 2.0, -4.8, -0.8, 0.8, 1.2)  # fitted
    hint_log_odds: float = -1.0  # by hand: to be offered as an alternative
    further_log_odds: float = 0.25  # by hand: to add clusters
    first_log_odds: float = 1.5  # by hand: to be the only clusters
    good_log_odds: float = 1.5  # by hand: for medium confidence

    # 8. Outliers, and other k
    landmarks: int = 1000  # budget: the rows to which distances are measured
    landmark_rows: int = 10_000  # budget: beyond it, fewer landmarks are used
    fewer_landmarks: int = 100  # budget
    cluster_landmarks: int = 20  # budget: the fewest in a cluster
    outlier_quantile: float = 0.85  # by hand: the usual core distance in a cluster
    outlier_distances: float = 3  # by hand: in usual core distances, added to the median radius
    outlier_tail: float = 4  # by hand: over p², further radii for the long tails of few columns
    nested_ratio: float = 1.6  # by hand: how much farther apart the groups of a coarser level are
    nested_levels: int = 2  # by hand: those offered as alternatives


CALIBRATION = Calibration()
