from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

rows, labels = make_classification(9000, 20, random_state=1)
for model in (RandomForestClassifier(40, random_state=1), SVC()):
    print(f"{model.fit(rows[:7000], labels[:7000]).score(rows[7000:], labels[7000:]):.3f}")
