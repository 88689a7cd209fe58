"""The sources of the methods, and the list of those that a text has cited."""

# Each full reference, keyed by its in-text citation.
SOURCES = {
    "Akiba et al., 2019": "Akiba T, Sano S, Yanase T, Ohta T, Koyama M (2019). Optuna: a "
    "next-generation hyperparameter optimization framework. Proceedings of the 25th ACM SIGKDD "
    "International Conference on Knowledge Discovery and Data Mining, 2623–2631.",
    "Angelopoulos et al., 2023": "Angelopoulos AN, Duchi JC, Zrnic T (2023). PPI++: efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Bayle et al., 2020": "Bayle P, Bayle A, Janson L, Mackey L (2020). Cross-validation "
    "confidence intervals for test error. Advances in Neural Information Processing Systems 33.",
    "Bergstra and Bengio, 2012": "Bergstra J, Bengio Y (2012). Random search for hyper-parameter "
    "optimization. Journal of Machine Learning Research 13:281–305.",
    "Bergstra et al., 2011": "Bergstra J, Bardenet R, Bengio Y, Kégl B (2011). Algorithms for "
    "hyper-parameter optimization. Advances in Neural Information Processing Systems 24.",
    "Breiman, 2001": "Breiman L (2001). Random forests. Machine Learning 45:5–32.",
    "Brier, 1950": "Brier GW (1950). Verification of forecasts expressed in terms of probability. "
    "Monthly Weather Review 78:1–3.",
    "Chawla et al., 2002": "Chawla NV, Bowyer KW, Hall LO, Kegelmeyer WP (2002). SMOTE: synthetic "
    "minority over-sampling technique. Journal of Artificial Intelligence Research 16:321–357.",
    "Chen et al., 2021": "Chen M, Tworek J, Jun H, et al. (2021). Evaluating large language models "
    "trained on code. arXiv:2107.03374.",
    "Cohen, 1960": "Cohen J (1960). A coefficient of agreement for nominal scales. Educational and "
    "Psychological Measurement 20:37–46.",
    "Cohen, 1968": "Cohen J (1968). Weighted kappa: nominal scale agreement with provision for "
    "scaled disagreement or partial credit. Psychological Bulletin 70:213–220.",
    "Corani and Benavoli, 2015": "Corani G, Benavoli A (2015). A Bayesian approach for comparing "
    "cross-validated algorithms on multiple data sets. Machine Learning 100:285–304.",
    "Cox, 1958": "Cox DR (1958). Two further applications of a model for binary regression. "
    "Biometrika 45:562–565.",
    "Diebold and Mariano, 1995": "Diebold FX, Mariano RS (1995). Comparing predictive accuracy. "
    "Journal of Business & Economic Statistics 13:253–263.",
    "DeLong et al., 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas "
    "under two or more correlated receiver operating characteristic curves: a nonparametric "
    "approach. Biometrics 44:837–845.",
    "Demšar, 2006": "Demšar J (2006). Statistical comparisons of classifiers over multiple data "
    "sets. Journal of Machine Learning Research 7:1–30.",
    "Donner and Zou, 2012": "Donner A, Zou GY (2012). Closed-form confidence intervals for "
    "functions of the normal mean and standard deviation. Statistical Methods in Medical Research "
    "21:347–359.",
    "Dunn, 1961": "Dunn OJ (1961). Multiple comparisons among means. Journal of the American "
    "Statistical Association 56:52–64.",
    "Efron, 1979": "Efron B (1979). Bootstrap methods: another look at the jackknife. Annals of "
    "Statistics 7:1–26.",
    "Efron and Stein, 1981": "Efron B, Stein C (1981). The jackknife estimate of variance. Annals "
    "of Statistics 9:586–596.",
    "Fay and Lumbard, 2021": "Fay MP, Lumbard K (2021). Confidence intervals for difference in "
    "proportions for matched pairs compatible with exact McNemar's or sign tests. Statistics in "
    "Medicine 40:1147–1159.",
    "Hardt et al., 2016": "Hardt M, Price E, Srebro N (2016). Equality of opportunity in "
    "supervised learning. Advances in Neural Information Processing Systems 29.",
    "Holm, 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6:65–70.",
    "Huber, 1967": "Huber PJ (1967). The behavior of maximum likelihood estimates under "
    "nonstandard conditions. Proceedings of the Fifth Berkeley Symposium on Mathematical "
    "Statistics and Probability 1:221–233.",
    "Hyndman and Koehler, 2006": "Hyndman RJ, Koehler AB (2006). Another look at measures of "
    "forecast accuracy. International Journal of Forecasting 22:679–688.",
    "Koenker and Bassett, 1978": "Koenker R, Bassett G (1978). Regression quantiles. Econometrica "
    "46:33–50.",
    "Winkler, 1972": "Winkler RL (1972). A decision-theoretic approach to interval estimation. "
    "Journal of the American Statistical Association 67:187–191.",
    "Iman and Davenport, 1980": "Iman RL, Davenport JM (1980). Approximations of the critical "
    "region of the Friedman statistic. Communications in Statistics: Theory and Methods 9:571–595.",
    "Jamieson and Talwalkar, 2016": "Jamieson K, Talwalkar A (2016). Non-stochastic best arm "
    "identification and hyperparameter optimization. Proceedings of Machine Learning Research "
    "51:240–248.",
    "Kish, 1965": "Kish L (1965). Survey Sampling. New York: Wiley.",
    "Matthews, 1975": "Matthews BW (1975). Comparison of the predicted and observed secondary "
    "structure of T4 phage lysozyme. Biochimica et Biophysica Acta 405:442–451.",
    "McNemar, 1947": "McNemar Q (1947). Note on the sampling error of the difference between "
    "correlated proportions or percentages. Psychometrika 12:153–157.",
    "Nadeau and Bengio, 2003": "Nadeau C, Bengio Y (2003). Inference for the generalization "
    "error. Machine Learning 52:239–281.",
    "Newcombe, 1998": "Newcombe RG (1998). Interval estimation for the difference between "
    "independent proportions: comparison of eleven methods. Statistics in Medicine 17:873–890.",
    "Pedregosa et al., 2011": "Pedregosa F, Varoquaux G, Gramfort A, et al. (2011). Scikit-learn: "
    "machine learning in Python. Journal of Machine Learning Research 12:2825–2830.",
    "Rao and Scott, 1984": "Rao JNK, Scott AJ (1984). On chi-squared tests for multiway "
    "contingency tables with cell proportions estimated from survey data. Annals of Statistics "
    "12:46–60.",
    "Rasines and Young, 2023": "Rasines DG, Young GA (2023). Splitting strategies for "
    "post-selection inference. Biometrika 110:597–614.",
    "Vickers and Elkin, 2006": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel "
    "method for evaluating prediction models. Medical Decision Making 26:565–574.",
    "Westfall and Young, 1993": "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing: "
    "Examples and Methods for p-Value Adjustment. New York: Wiley.",
    "Wilcoxon, 1945": "Wilcoxon F (1945). Individual comparisons by ranking methods. Biometrics "
    "Bulletin 1:80–83.",
    "Wilson, 1927": "Wilson EB (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association 22:209–212.",
    "Yurdakul and Naranjo, 2020": "Yurdakul B, Naranjo J (2020). Statistical properties of the "
    "population stability index. Journal of Risk Model Validation 14(4):89–100.",
}


def cited_in(text: str) -> list[str]:
    """The references for a text's citations, which stand in parentheses."""
    return sorted(source for citation, source in SOURCES.items() if f"({citation})" in text)
