"""The waterway paper's classifiers: ResNet50 on track images, a dense network and an SVM."""
