"""The baseline: Flask-Admin's plain list of the plain script's table."""

import sqlalchemy as sa
from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_sqlalchemy import SQLAlchemy

from benchmarks.contenders import COLUMNS


def create_app(path: str) -> Flask:
    class PlainList(ModelView):
        page_size = 50
        column_default_sort = ("createdAt", True)

    app = Flask(__name__)
    app.config.update(SQLALCHEMY_DATABASE_URI=f"sqlite:///{path}", SECRET_KEY="benchmark")
    db = SQLAlchemy(app)
    columns = {name: sa.Column(sa.Text, primary_key=name == COLUMNS[0]) for name in COLUMNS}
    Admin(app).add_view(
        PlainList(type("Delivery", (db.Model,), {"__tablename__": "deliveries", **columns}), db)
    )
    return app
