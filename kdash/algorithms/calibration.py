"""Every threshold of the default verdict, with its origin.

simulated   on generated tables, by `python -m benchmarks.calibrate`; from validating given labels
            on, by `python -m benchmarks.segments nulls`
fitted      by logistic regression, in the first script
literature  from the paper named
budget      bounds the time; a larger value should only refine the answer
by hand     chosen while looking at the tables of docs/verdict.md, and derived from nothing
"""

from dataclasses import dataclass

Starts = tuple[tuple[str, tuple[int, ...]], ...]  # algorithms, and about how many pieces they cut
Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Calibration:
    """A `_z` is evidence on the scale of a normal deviate."""

    # Tables that need no test
    fewest_rows: int = 6  # by hand
    most_stacks: int = 11  # by hand: more different rows than this can be tested
    stack_rows: int = 5  # by hand: the repeats that each of them needs
    wide: int = 50  # by hand: with more columns, no single one matters

    # Cleaning
    chance_twins: float = 0.02  # by hand: per row; with fewer, equal rows are copies
    far_neighbour: int = 3  # by hand: so many rows beside it do not keep a row from being far

    # 2. Representations
    most_axes: int = 30  # budget
    rows_per_axis: int = 3  # by hand
    noise_edge: Numbers = (0.56, -0.95, 1.82, 1.43)  # literature: Gavish & Donoho (2014), ω(β)
    blur: float = 0.25  # by hand: in standard deviations of the first component left out
    uneven: float = 2  # by hand: the widest column or axis, in narrowest ones
    long_tail: float = 2  # literature: the skewness of West, Finch & Curran (1995)
    whitening_floor: float = 0.02  # by hand: of the longest axis
    informative_p: float = 1e-4  # by hand: strict, since clusters are chosen to differ
    searched_again: float = 0.75  # budget: with more of the columns kept, no search is repeated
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
        ("ward", (20, 30)),
        ("single", (6, 15, 40)),
        ("leiden", (5, 10, 20)),
    )
    further_starts: Starts = (("kmeans", (2, 4, 9, 20)), ("single", (15,)))  # budget
    usual_communities: int = 10  # budget: about so many come of Leiden at resolution 1
    many_rows: int = 3000  # budget
    starts_for_many_rows: Starts = (("kmeans", (3, 8, 30)), ("single", (15,)))  # budget
    shape_axes: int = 5  # budget: up to here, mixtures cut too
    shape_starts: Starts = (("mixture", (3, 6, 12)),)  # budget
    more_pieces: float = 1.5  # budget

    # 4. The valley test
    bins: int = 32  # budget: between the two medians
    windows: tuple[int, ...] = (2, 3, 5, 8, 12, 18, 26)  # budget: in bins
    shallow: float = 0.5  # by hand: the share of the density that a dip must not leave
    convex_rows: int = 15  # by hand: a smaller group counts as convex
    convex_sample: int = 200  # budget
    chords: int = 48  # budget
    curved_share: float = 0.5  # by hand: of a group's breadth that a cubic may explain
    hollow_distance: float = 1.5  # by hand: at a chord's middle, in distances at its ends
    hollow_share: float = 0.12  # by hand: of the chords
    contact_rows: int = 500  # budget
    contacts: int = 3  # budget: the places at which two bent groups are compared
    contact_parts: int = 12  # by hand: a contact holds about one in so many of a group's rows
    contact_sizes: tuple[int, int, int] = (15, 25, 45)  # by hand: the fewest at its three scales
    nearest_pieces: int = 4  # budget: those that a piece is compared with first
    many_pieces: int = 60  # budget: among more, far ones are compared only if they are nearest
    far_spacings: float = 3  # by hand: a gap of so many core distances is far
    touching_z: float = 0.7  # budget: below it, a pair is joined without looking at others again
    hint_z: float = 1.1  # by hand: below it, pieces are joined at once
    rising_z: Numbers = (2.0, 2.4, 2.7, 3.0, 3.5, 4.0)  # budget: the bars tried in turn

    # 5. Valleys in doubt
    certain_z: float = 6.0  # by hand: from here on, no other feature is asked
    convex_weights: Numbers = (-16.2, 1.7, 0.9, 7.3, 1.6, -2.1, 1.2)  # fitted
    bent_weights: Numbers = (-13.3, 2.8, 0.4, 0.8, 1.5, -4.9, 4.0)  # fitted
    even_odds_z: float = 2.3  # simulated: cuts of one cluster exceed it as often as a valley's z
    z_per_log_odds: float = 1 / 3  # simulated: likewise
    most_size: int = 200  # by hand: as a feature, more rows add nothing

    # 6. Choosing
    first_valley_z: float = 2.8  # simulated: 1 in 100 tables without clusters exceed it
    extra_representation_z: float = 0.3  # by hand: the multiplicity penalty for looking again
    clear_z: float = 4.5  # by hand
    single_look_z: float = 1  # by hand: off the bar, for a partition that is tested as it is
    subsamples: int = 3  # budget
    subsample_share: float = 0.8  # literature: Monti et al. (2003)
    stable_rand: float = 0.9  # by hand
    few_rows: int = 200  # by hand: with fewer, groups that overlap may not show

    # A plain table, which needs only the first look
    bell_flatness: float = 2  # by hand: two equal normals 3.1 standard deviations apart reach it
    skew_variance: float = 6  # literature: over n, that of a normal sample's skewness
    bell_skew_z: float = 4.5  # by hand: chance exceeds it once in some 100,000 columns

    # 7. Overlapping groups
    mixture_axes: int = 5  # budget
    mixture_rows: int = 2500  # budget
    most_components: int = 16  # budget: within one cluster
    first_components: int = 4  # budget: doubled while BIC gains
    joint_components: tuple[int, int] = (6, 12)  # budget: beyond k at first, beyond 2k at most
    component_rows: int = 10  # by hand
    most_confusion: float = 0.2  # by hand: with more, a component is another's tail
    least_gain: float = 2.0  # by hand: log-likelihood over one mode, or a close pair is joined
    tail_shapes: Numbers = (0.6, 1, 1.4, 2, 3, 6, 25)  # budget: 2 is normal, more is flat
    modes_tried: tuple[float, float, int] = (0.01, 0.99, 21)  # budget: quantiles
    scale_steps: int = 8  # budget
    first_area: float = 2.5  # literature: √(2π), that of a normal curve
    overlap_weights: Numbers = (-11.2, 0.4, 3.7, -4.6, 1.8, -4.1, -1.2, 0.7, 1.7)  # fitted
    further_log_odds: float = 0.5  # by hand: to add clusters
    good_log_odds: float = 1.5  # by hand: to be the only clusters, and for medium confidence

    # 8. Outliers, and other k
    landmarks: int = 1000  # budget: the rows to which distances are measured
    batch_rows: int = 2_000  # budget: those measured at a time, which stay in the processor's cache
    landmark_rows: int = 10_000  # budget: beyond it, fewer landmarks are used
    fewer_landmarks: int = 100  # budget
    cluster_landmarks: int = 20  # budget: the fewest in a cluster
    outlier_quantile: float = 0.85  # by hand: the usual core distance in a cluster
    outlier_distances: float = 3  # by hand: in usual core distances, added to the median radius
    outlier_tail: float = 4  # by hand: over p², further radii for the long tails of few columns
    nested_ratio: float = 1.6  # by hand: how much farther apart the groups of a coarser level are

    # The ensemble
    pool_rows: int = 1000  # budget
    pool_shares: int = 4  # budget: the tasks among which its partitions are rated
    pool_k: int = 24  # budget
    unit_axes: int = 15  # budget: the components on which rows get length 1
    evened_axes: int = 8  # budget: those whose spreads are evened out
    tied_limits: tuple[int, int, int] = (15, 8, 24)  # budget: a mixture's axes, rows for each, k
    full_limits: tuple[int, int, int] = (6, 20, 12)  # budget: likewise
    pool_em: tuple[int, float] = (25, 1e-4)  # budget: steps, and tolerance
    lone_share: float = 0.1  # by hand: a column that shares less variance with any other is lone
    related_columns: int = 3  # by hand: so many that share half their variance hang together
    pile_share: float = 0.1  # by hand: a column with such a value keeps its margin in the null
    copula_rounds: int = 3  # budget
    null_tables: int = 3  # budget
    null_window: int = 2  # budget: the k on either side that the null's pool covers
    large_gain: float = 0.3  # by hand: in BIC per row; more says little more
    null_weights: Numbers = (-7.1, 6.4, 2.1, 1.8, 0.5)  # fitted
    real_log_odds: float = 0.4  # simulated: 1 in 100 tables without clusters exceed it

    # Weighing valley merging against the ensemble
    drawn_axes: int = 3  # by hand: up to here, valleys show every shape
    choice_weights: Numbers = (6.4, -5.2, -2.4, -3.4, -10.1, 5.2, 0.2, -41.0)  # fitted
    steady_rand: float = 0.8  # by hand: the answer's likeness to all candidates, by their weight
    strong_bic: float = 10  # literature: Kass & Raftery (1995)
    crisp_share: float = 0.95  # by hand: the mean posterior in each distinct latent class
    same_groups: float = 0.65  # literature: Steinley (2004); below it, recovery is poor

    # Validating given labels
    cut_separation: float = 3.7  # simulated: cuts of a flat population reach 3.5, give or take 0.2
    normal_cut_separation: float = 3.2  # simulated: under 1 in 100 cuts of a normal one exceed it
    two_humps_z: float = 3.0  # simulated: under 1 in 100 cuts of one population exceed it

    # Segments
    reproduced_rand: float = 0.75  # simulated: 1 in 20 round clouds of two columns exceed it
    highly_stable: float = 0.85  # literature: Hennig's mark for a Jaccard index, in fpc
    largest_segment: float = 0.6  # by hand: a split with a larger one is of little use


CALIBRATION = Calibration()
